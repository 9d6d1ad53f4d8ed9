#include <string.h>

#include "core/base/allocator.h"
#include "core/os/sanitizers.h"
#include "gpu/overlay/cost.h"
#include "gpu/overlay/forms.h"
#include "gpu/overlay/settings.h"

struct zoe_overlay {
    zoe_draw_context context;
    zoe_overlay_list list;
    int64_t timed_end_ns; /* 0 once the latest list is drawn */
};

zoe_overlay *zoe_overlay_create(void) {
    zoe_overlay *overlay = zoe_allocate_zeroed(1, sizeof *overlay);
    if (overlay) {
        /* Page faults and one-time initialization happen here, and not in a frame. */
        zoe_canvas *canvas = &overlay->context.canvas;
        memset(canvas->vertices, 1, sizeof canvas->vertices);
        zoe_font_get();
        zoe_canvas_get_indices();
        zoe_overlay_snapshot_init(&overlay->context.snapshot);
    }
    return overlay;
}

void zoe_overlay_destroy(zoe_overlay *overlay) {
    zoe_deallocate(overlay);
}

void zoe_overlay_get_atlas(zoe_overlay_atlas *atlas) {
    if (atlas) {
        *atlas = (zoe_overlay_atlas){(const uint8_t *)zoe_font_get()->atlas, ZOE_ATLAS_WIDTH,
                                     ZOE_ATLAS_HEIGHT};
        zoe_sanitizer_mark_initialized(atlas, sizeof *atlas);
        zoe_sanitizer_mark_initialized(atlas->alpha, (size_t)atlas->width * atlas->height);
    }
}

void zoe_overlay_add_cost(zoe_overlay *overlay, int64_t cost_ns) {
    overlay->context.snapshot.cost_sum_ns += cost_ns;
}

static int64_t add_elapsed_cost(zoe_overlay *overlay, int64_t start_ns) {
    int64_t now_ns = zoe_now_ns();
    zoe_overlay_add_cost(overlay, now_ns - start_ns);
    return now_ns;
}

const zoe_overlay_list *zoe_overlay_layout(zoe_overlay *overlay, uint32_t width, uint32_t height,
                                           const zoe_overlay_settings *settings) {
    if (!overlay) {
        return nullptr;
    }
    int64_t start_ns = zoe_now_ns();
    zoe_draw_context *context = &overlay->context;
    context->settings = zoe_overlay_resolve_settings(settings);
    context->width = width;
    context->height = height;
    overlay->timed_end_ns = 0;
    zoe_overlay_snapshot_update(&context->snapshot, context->settings.form, start_ns);
    if (context->settings.form == ZOE_OVERLAY_HIDDEN || width == 0 || height == 0) {
        return nullptr;
    }
    zoe_sanitizer_suspend_checks(true);
    if (context->settings.form == ZOE_OVERLAY_WORST) {
        zoe_draw_timeline(context);
    } else {
        zoe_draw_dashboard(context);
    }
    zoe_sanitizer_suspend_checks(false);
    overlay->list = zoe_canvas_get_list(&context->canvas);
    zoe_sanitizer_mark_initialized(&overlay->list, sizeof overlay->list);
    zoe_sanitizer_mark_initialized(overlay->list.vertices,
                                   overlay->list.vertex_count * sizeof *overlay->list.vertices);
    context->snapshot.cost_count++;
    overlay->timed_end_ns = add_elapsed_cost(overlay, start_ns);
    return &overlay->list;
}

void zoe_overlay_drawn(zoe_overlay *overlay) {
    if (overlay && overlay->timed_end_ns) {
        add_elapsed_cost(overlay, overlay->timed_end_ns);
        overlay->timed_end_ns = 0;
    }
}
