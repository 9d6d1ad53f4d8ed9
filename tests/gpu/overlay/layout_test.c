#include "tests/support/support.h"

#include <math.h>
#include <string.h>
#include <zoe/overlay.h>
#include <zoe/stats.h>

#include "gpu/overlay/font.h"
#include "synthetic_frames.h"
#include "tests/core/gpu/fake_clock.h"

static zoe_overlay *overlay;

static const zoe_overlay_list *lay_out_form(uint32_t form) {
    zoe_overlay_settings settings = {.form = form, .budget_ns = SYNTHETIC_BUDGET_NS};
    return zoe_overlay_layout(overlay, 1280, 720, &settings);
}

static char decode_character(const zoe_overlay_vertex *corner) {
    const zoe_font_face *face = &zoe_font_get()->faces[1];
    long x = lroundf(corner->u * ZOE_ATLAS_WIDTH);
    long y = lroundf(corner->v * ZOE_ATLAS_HEIGHT);
    for (int code = '!'; code <= '~'; code++) {
        if (face->glyphs[code].x == x && face->glyphs[code].y == y) {
            return (char)code;
        }
    }
    return '*';
}

/* The text of a list at 720p, top to bottom, with one space between words and "|" between rows.
 * Characters beyond ASCII read as "*". */
static const char *read_text(const zoe_overlay_list *list) {
    enum {
        ROWS = 90,
        COLUMNS = 160
    };
    char grid[ROWS][COLUMNS] = {0};
    for (const zoe_overlay_vertex *quad = list->vertices;
         quad < list->vertices + list->vertex_count; quad += 4) {
        if (quad[0].u != quad[3].u) {
            grid[(int)quad->y / 8][(int)quad->x / 8] = decode_character(quad);
        }
    }
    static char text[ROWS * COLUMNS * 2];
    char *end = text;
    for (int row = 0; row < ROWS; row++) {
        char separator = '|';
        for (int column = 0; column < COLUMNS; column++) {
            if (grid[row][column]) {
                *end = separator;
                end += separator != '\0';
                *end++ = grid[row][column];
                separator = '\0';
            } else if (!separator) {
                separator = ' ';
            }
        }
    }
    memcpy(end, "|", 2);
    return text;
}

static void the_compact_form_shows_frame_rate_and_verdict(void **state) {
    (void)state;
    /* The last half second: 31 frames of 15 ms, and the slow one of 40 ms. */
    const char *text = read_text(lay_out_form(ZOE_OVERLAY_COMPACT));
    assert_string_equal(
        text, "|63 fps 15.8 ms paced|CPU|5.78 ms|GPU|10.5 ms|budget 20.0 ms overlay 0 us|");
}

static void the_detailed_form_shows_percentiles_and_zones(void **state) {
    (void)state;
    const char *text = read_text(lay_out_form(ZOE_OVERLAY_DETAILED));
    zoe_assert_contains(text, "|frame 15.0 15.0 15.0 40.0|CPU 5.00 5.00 5.00 30.0|");
    zoe_assert_contains(text, "|1% low 36 fps 0.1% low 25 fps|");
    zoe_assert_contains(text, "|CPU zones self longest|update 5.00 5.00|");
    zoe_assert_contains(text, "|GPU zones self longest|shadows 10.0 10.0|");
    zoe_assert_contains(text, "|enemies 42|");
    assert_null(strstr(text, "present"));
}

static void the_worst_frame_is_held_until_a_slower_one(void **state) {
    (void)state;
    const char *title = "|worst frame #180 40.0 ms CPU 30.0 ms GPU 25.0 ms CPU-bound|";
    const char *text = read_text(lay_out_form(ZOE_OVERLAY_WORST));
    zoe_assert_contains(text, title);
    zoe_assert_contains(text, "|game update 30.0 ms present 10.0 ms|graphics shadows 25.0 ms|");

    for (int frame = 0; frame < 1000; frame++) {
        record_synthetic_frame(5 * SYNTHETIC_MS, 10 * SYNTHETIC_MS);
    }
    zoe_assert_contains(read_text(lay_out_form(ZOE_OVERLAY_WORST)), title);
    for (int frame = 0; frame < 30; frame++) {
        record_synthetic_frame((frame ? 5 : 90) * SYNTHETIC_MS, 10 * SYNTHETIC_MS);
    }
    zoe_assert_contains(read_text(lay_out_form(ZOE_OVERLAY_WORST)),
                        "|worst frame #1201 100 ms CPU 90.0 ms GPU 10.0 ms CPU-bound|");
    /* The bar is clipped, so the graph shows its value. */
    zoe_assert_contains(read_text(lay_out_form(ZOE_OVERLAY_COMPACT)), "|CPU 100|");
}

static void the_overlay_cost_includes_drawing(void **state) {
    (void)state;
    assert_null(lay_out_form(ZOE_OVERLAY_HIDDEN));
    lay_out_form(ZOE_OVERLAY_COMPACT);
    fake_clock_advance(37000);
    zoe_overlay_drawn(overlay);
    fake_clock_advance(300 * SYNTHETIC_MS);
    zoe_assert_contains(read_text(lay_out_form(ZOE_OVERLAY_COMPACT)), "overlay 37 us|");
}

static void names_and_numbers_fit_their_columns(void **state) {
    (void)state;
    zoe_stats_reset();
    for (int frame = 0; frame < 80; frame++) {
        ZOE_BEGIN("caf\xc3\xa9\n\xe6\x97\xa5\xff and a name that is far too long");
        fake_clock_advance(SYNTHETIC_MS);
        ZOE_END();
        ZOE_PLOT("broken", 1e300);
        ZOE_PLOT_UNIT("debt", -1234567890, "bytes");
        record_synthetic_frame(5 * SYNTHETIC_MS, 10 * SYNTHETIC_MS);
    }
    const char *text = read_text(lay_out_form(ZOE_OVERLAY_DETAILED));
    zoe_assert_contains(text, "|caf* ?? and a name that~ 1.00 1.00|");
    zoe_assert_contains(text, "|broken ?|debt bytes -1.235G|");
}

static void vertices_stay_within_the_target_and_panel_for_any_settings(void **state) {
    (void)state;
    const float scales[] = {0, 0.1f, 1, 1.5f, 3, 100, -1, NAN, INFINITY};
    const int64_t budgets[] = {0, 1, 8333333, INT64_MAX, -5};
    uint64_t seed = 1;
    for (int iteration = 0; iteration < 2000; iteration++) {
        uint32_t width = 480 + (uint32_t)zoe_test_generate_random(&seed, 7200);
        uint32_t height = 400 + (uint32_t)zoe_test_generate_random(&seed, 4000);
        zoe_overlay_settings settings = {
            .form = (uint32_t)zoe_test_generate_random(&seed, ZOE_OVERLAY_HIDDEN),
            .corner = (uint32_t)zoe_test_generate_random(&seed, 4),
            .scale = scales[zoe_test_generate_random(&seed, ZOE_COUNT_OF(scales))],
            .opacity = scales[zoe_test_generate_random(&seed, ZOE_COUNT_OF(scales))],
            .budget_ns = budgets[zoe_test_generate_random(&seed, ZOE_COUNT_OF(budgets))]};
        const zoe_overlay_list *list = zoe_overlay_layout(overlay, width, height, &settings);
        const zoe_overlay_vertex *panel = list->vertices;
        float right_gap = (float)width - panel[3].x;
        float bottom_gap = (float)height - panel[3].y;
        assert_true(panel->x >= 0 && panel->y >= 0 && right_gap >= 0 && bottom_gap >= 0);
        assert_true(settings.corner & 1 ? right_gap <= panel->x : panel->x <= right_gap);
        assert_true(settings.corner & 2 ? bottom_gap <= panel->y : panel->y <= bottom_gap);
        bool is_inside = true;
        for (uint32_t i = 0; i < list->index_count; i++) {
            const zoe_overlay_vertex *vertex = &list->vertices[list->indices[i]];
            is_inside &= list->indices[i] < list->vertex_count && vertex->x >= panel->x &&
                         vertex->x <= panel[3].x && vertex->y >= panel->y &&
                         vertex->y <= panel[3].y;
        }
        assert_true(is_inside);
    }
    assert_null(zoe_overlay_layout(overlay, 0, 0, nullptr));
    assert_null(zoe_overlay_layout(nullptr, 1280, 720, nullptr));
}

static void the_panel_is_twice_as_large_at_4k(void **state) {
    (void)state;
    assert_int_equal(zoe_overlay_layout(overlay, 1280, 720, nullptr)->vertices[3].x, 344);
    assert_int_equal(zoe_overlay_layout(overlay, 3840, 2160, nullptr)->vertices[3].x, 688);
}

static void settings_are_parsed_from_text(void **state) {
    (void)state;
    zoe_overlay_settings settings = {0};
    assert_int_equal(
        zoe_overlay_parse_settings("worst, top-right,scale=1.5,opacity=.5,budget=8.3", &settings),
        ZOE_OK);
    assert_int_equal(settings.form, ZOE_OVERLAY_WORST);
    assert_int_equal(settings.corner, ZOE_OVERLAY_TOP_RIGHT);
    assert_true(settings.scale == 1.5f && settings.opacity == 0.5f);
    assert_int_equal(settings.budget_ns, 8300000);
    assert_int_equal(zoe_overlay_parse_settings("scale=,opacity=2,huge,0", &settings),
                     ZOE_ERROR_ARGUMENT);
    assert_true(settings.scale == 1.5f && settings.opacity == 0.5f);
    assert_int_equal(zoe_overlay_next_form(settings.form), ZOE_OVERLAY_COMPACT);
}

static int set_up_overlay(void **state) {
    int status = set_up_synthetic_frames(state);
    overlay = zoe_overlay_create();
    return status;
}

static int tear_down_overlay(void **state) {
    zoe_overlay_destroy(overlay);
    return tear_down_synthetic_frames(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_compact_form_shows_frame_rate_and_verdict),
        cmocka_unit_test(the_detailed_form_shows_percentiles_and_zones),
        cmocka_unit_test(the_worst_frame_is_held_until_a_slower_one),
        cmocka_unit_test(the_overlay_cost_includes_drawing),
        cmocka_unit_test(names_and_numbers_fit_their_columns),
        cmocka_unit_test(vertices_stay_within_the_target_and_panel_for_any_settings),
        cmocka_unit_test(the_panel_is_twice_as_large_at_4k),
        cmocka_unit_test(settings_are_parsed_from_text),
    };
    return cmocka_run_group_tests(tests, set_up_overlay, tear_down_overlay);
}
