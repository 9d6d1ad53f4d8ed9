/* The public functions that record an event. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/client/producer.h"
#include "core/client/thread_times.h"
#include "core/os/clock.h"
#include "core/os/error_state.h"
#include "core/os/memory.h"

static const zoe_slice no_text;

static _Atomic uint64_t main_frame_count;

enum {
    MARKED_BY_NONE,
    MARKED_BY_PRESENTS,
    MARKED_BY_PROGRAM
};
static _Atomic uint32_t frame_marker;
static _Atomic bool has_window_sets;
static _Atomic zoe_frame_set primary_window_set;

__attribute__((cold)) static uint32_t report_bad_handle(zoe_definition_kind kind) {
    zoe_emit_diagnostic(ZOE_DIAGNOSTIC_INVALID_HANDLE, 0, no_text);
    return zoe_intern_definition(kind, zoe_slice_from_text("(bad handle)", ZOE_STRLEN), 0, 0, 0);
}

/* Returns `handle`, or emits a diagnostic and returns a placeholder if it is not of `kind`. */
ZOE_ALWAYS_INLINE uint32_t validate_handle(uint32_t handle, zoe_definition_kind kind) {
    return ZOE_DETAIL_LIKELY(zoe_find_definition(handle, kind)) ? handle : report_bad_handle(kind);
}

void zoe_begin(zoe_site site) {
    zoe_inline_enter(validate_handle(site, ZOE_DEFINITION_SITE), false);
}

void zoe_next(zoe_site site) {
    zoe_inline_enter(validate_handle(site, ZOE_DEFINITION_SITE), true);
}

void zoe_end(void) {
    zoe_inline_end();
}

/* Buffers for long texts. They are not from malloc, which a signal handler may have interrupted. */
constexpr size_t TEXT_BUFFER_BYTES = ZOE_MAX_TEXT + 2;
static char *_Atomic cached_text_buffers[4];

static char *acquire_text_buffer(void) {
    char *buffer = nullptr;
    for (size_t i = 0; !buffer && i < ZOE_COUNT_OF(cached_text_buffers); i++) {
        buffer = atomic_exchange(&cached_text_buffers[i], nullptr);
    }
    return buffer ? buffer : zoe_os_reserve(TEXT_BUFFER_BYTES);
}

static void release_text_buffer(char *buffer) {
    for (size_t i = 0; buffer && i < ZOE_COUNT_OF(cached_text_buffers); i++) {
        buffer = atomic_exchange(&cached_text_buffers[i], buffer);
    }
    zoe_os_release(buffer, TEXT_BUFFER_BYTES);
}

ZOE_PRINTF(4, 0)
static void emit_formatted(zoe_record_type type, const uint64_t *fields, size_t field_count,
                           const char *format, va_list arguments) {
    ZOE_PRESERVE_LAST_ERROR();
    char short_text[512];
    char *long_text = nullptr;
    va_list arguments_copy;
    va_copy(arguments_copy, arguments);
    int length = format ? vsnprintf(short_text, sizeof short_text, format, arguments) : 0;
    zoe_slice text = zoe_slice_from_text(short_text, length < 0 ? 0 : (size_t)length);
    if (text.size >= sizeof short_text) {
        /* One byte over ZOE_MAX_TEXT, so that zoe_emit detects the truncation and splits no UTF-8
         * sequence. */
        size_t size = ZOE_MIN(text.size, ZOE_MAX_TEXT + 1);
        long_text = acquire_text_buffer();
        if (long_text) {
            vsnprintf(long_text, size + 1, format, arguments_copy);
            text = zoe_slice_from_text(long_text, size);
        } else {
            text = zoe_truncate_utf8(zoe_slice_from_text(short_text, ZOE_STRLEN),
                                     sizeof short_text - 2);
            zoe_emit_diagnostic(ZOE_DIAGNOSTIC_TEXT_TRUNCATED, 0, no_text);
        }
    }
    va_end(arguments_copy);
    zoe_emit(type, fields, field_count, text, ZOE_SKIP_IF_PAUSED);
    release_text_buffer(long_text);
}

void zoe_zone_text(const char *text, size_t length) {
    zoe_emit_inline(ZOE_RECORD_ZONE_TEXT, nullptr, 0, zoe_slice_from_text(text, length),
                    ZOE_SKIP_IF_PAUSED, nullptr);
}

void zoe_zone_textf(const char *format, ...) {
    if (zoe_is_recording()) {
        va_list arguments;
        va_start(arguments, format);
        emit_formatted(ZOE_RECORD_ZONE_TEXT, nullptr, 0, format, arguments);
        va_end(arguments);
    }
}

void zoe_zone_value(int64_t value) {
    zoe_emit_inline(ZOE_RECORD_ZONE_VALUE, &(uint64_t){(uint64_t)value}, 1, no_text,
                    ZOE_SKIP_IF_PAUSED, nullptr);
}

void zoe_zone_color(uint32_t color) {
    zoe_emit_inline(ZOE_RECORD_ZONE_COLOR, &(uint64_t){color & 0xffffff}, 1, no_text,
                    ZOE_SKIP_IF_PAUSED, nullptr);
}

typedef struct window_frame_id {
    zoe_frame_set set;
    uint64_t number;
} window_frame_id;

/* `presented` is nullptr unless a present marks this boundary. */
ZOE_ALWAYS_INLINE void emit_frame_boundary(zoe_record_type type, zoe_frame_set set,
                                           const window_frame_id *presented) {
    _Atomic uint64_t *frame_count = &main_frame_count;
    uint64_t ticks = 0;
    if (!atomic_load_explicit(&zoe_global_client.has_frames, memory_order_relaxed)) {
        atomic_store(&zoe_global_client.has_frames, true);
    }
    if (set != ZOE_MAIN_FRAMES) {
        set = validate_handle(set, ZOE_DEFINITION_FRAME_SET);
        zoe_interner_entry *definition = zoe_get_definition(set, ZOE_DEFINITION_FRAME_SET);
        if (!definition) {
            return;
        }
        frame_count = &definition->counter;
    } else {
        ticks = zoe_is_ready(&zoe_detail_thread) ? zoe_read_ticks() : 0;
        if (ZOE_UNLIKELY(!ticks || zoe_own_thread_times_are_due(ticks))) {
            zoe_emit_own_thread_times();
            ticks = 0;
        }
    }
    uint64_t number = atomic_fetch_add(frame_count, type != ZOE_RECORD_FRAME_BEGIN);
    uint64_t fields[ZOE_MARK_FIELDS] = {[ZOE_MARK_SET] = set, [ZOE_MARK_NUMBER] = number};
    uint8_t field_count = presented ? ZOE_MARK_FIELDS : ZOE_MARK_NUMBER + 1;
    if (presented) {
        fields[ZOE_MARK_WINDOW_SET] = presented->set;
        fields[ZOE_MARK_WINDOW_OFFSET] = number - presented->number;
    }
    zoe_emit_inline(type, fields, field_count, no_text, ZOE_SKIP_IF_PAUSED, &ticks);
}

/* Stops presents from marking frames. Returns whether they did until this call. */
static bool claim_main_frames(void) {
    if (atomic_load(&frame_marker) == MARKED_BY_PROGRAM ||
        atomic_exchange(&frame_marker, MARKED_BY_PROGRAM) != MARKED_BY_PRESENTS) {
        return false;
    }
    if (atomic_load(&has_window_sets)) {
        /* Makes readers default to set 0, even if a window has more frames. */
        zoe_intern_definition(ZOE_DEFINITION_FRAME_SET, zoe_slice_from_text("main", ZOE_STRLEN), 0,
                              1, 0);
    }
    return true;
}

void zoe_frame_mark(zoe_frame_set set) {
    /* A program's first mark comes just after its first present, which has ended that frame. */
    if (set != ZOE_MAIN_FRAMES || !claim_main_frames()) {
        emit_frame_boundary(ZOE_RECORD_FRAME_MARK, set, nullptr);
    }
}

bool zoe_are_frames_marked_by_program(void) {
    return atomic_load(&frame_marker) == MARKED_BY_PROGRAM;
}

void zoe_mark_present(zoe_frame_set window_set, uint64_t window_frame, bool is_primary) {
    if (window_set != ZOE_MAIN_FRAMES) {
        atomic_store(&has_window_sets, true);
    }
    if (is_primary) {
        atomic_store(&primary_window_set, window_set);
    }
    uint32_t previous_marker = MARKED_BY_NONE;
    if (atomic_compare_exchange_strong(&frame_marker, &previous_marker, MARKED_BY_PRESENTS) ||
        previous_marker == MARKED_BY_PRESENTS) {
        emit_frame_boundary(ZOE_RECORD_FRAME_MARK, ZOE_MAIN_FRAMES,
                            &(window_frame_id){window_set, window_frame});
    }
}

zoe_frame_set zoe_get_primary_frame_set(void) {
    return zoe_are_frames_marked_by_program() ? ZOE_MAIN_FRAMES : atomic_load(&primary_window_set);
}

void zoe_frame_begin(zoe_frame_set set) {
    if (set == ZOE_MAIN_FRAMES) {
        claim_main_frames();
    }
    emit_frame_boundary(ZOE_RECORD_FRAME_BEGIN, set, nullptr);
}

void zoe_frame_end(zoe_frame_set set) {
    emit_frame_boundary(ZOE_RECORD_FRAME_END, set, nullptr);
}

uint64_t zoe_frame_number(void) {
    return atomic_load(&main_frame_count);
}

ZOE_ALWAYS_INLINE void emit_plot(zoe_record_type type, zoe_plot plot, uint64_t bits) {
    uint64_t fields[ZOE_PLOT_FIELDS] = {[ZOE_PLOT_ID] = validate_handle(plot, ZOE_DEFINITION_PLOT),
                                        [ZOE_PLOT_VALUE] = bits};
    zoe_emit_inline(type, fields, ZOE_PLOT_FIELDS, no_text, ZOE_SKIP_IF_PAUSED, nullptr);
}

void zoe_plot_int(zoe_plot plot, int64_t value) {
    emit_plot(ZOE_RECORD_PLOT_INT, plot, (uint64_t)value);
}

void zoe_plot_double(zoe_plot plot, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    emit_plot(ZOE_RECORD_PLOT_DOUBLE, plot, bits);
}

void zoe_message(zoe_level level, const char *text, size_t length) {
    zoe_emit_inline(ZOE_RECORD_MESSAGE, &(uint64_t){level}, 1, zoe_slice_from_text(text, length),
                    ZOE_SKIP_IF_PAUSED, nullptr);
}

void zoe_messagef(zoe_level level, const char *format, ...) {
    if (zoe_is_recording()) {
        va_list arguments;
        va_start(arguments, format);
        emit_formatted(ZOE_RECORD_MESSAGE, &(uint64_t){level}, 1, format, arguments);
        va_end(arguments);
    }
}

int64_t zoe_now_ns(void) {
    return zoe_os_get_time_ns();
}
