#include "tool/analysis/scan/scope.h"

#include <stdio.h>
#include <string.h>

#include "core/os/text.h"

bool zoe_matches_pattern(const char *pattern, const char *text) {
    return !pattern || strcmp(pattern, text) == 0 || zoe_os_match_glob(pattern, text);
}

static bool matches_number(const char *pattern, uint32_t number) {
    char digits[16];
    snprintf(digits, sizeof digits, "%u", number);
    return strcmp(pattern, digits) == 0;
}

const char *zoe_get_definition_text(const zoe_capture_stream *stream, uint64_t id,
                                    zoe_definition_kind kind) {
    return zoe_dictionary_get(&stream->dictionary, id <= UINT32_MAX ? (uint32_t)id : 0, kind)->text;
}

const char *zoe_get_thread_name(const zoe_capture_stream *stream, uint32_t thread) {
    const zoe_capture_thread *found = zoe_capture_find_thread(stream, thread);
    return zoe_get_definition_text(stream, found ? found->name : 0, ZOE_DEFINITION_TEXT);
}

bool zoe_scope_has_stream(const zoe_scope *scope, uint32_t stream) {
    const zoe_process *process = &zoe_scope_get_stream(scope, stream)->process;
    return zoe_matches_pattern(scope->process, process->program) ||
           matches_number(scope->process, process->pid);
}

bool zoe_scope_has_thread(const zoe_scope *scope, uint32_t stream, uint32_t thread) {
    if (!scope->thread) {
        return true;
    }
    const zoe_capture_stream *capture_stream = zoe_scope_get_stream(scope, stream);
    const zoe_capture_thread *found = zoe_capture_find_thread(capture_stream, thread);
    return found &&
           (zoe_matches_pattern(scope->thread, zoe_get_thread_name(capture_stream, thread)) ||
            matches_number(scope->thread, found->os_thread));
}

bool zoe_scope_has_queue(const zoe_scope *scope, uint32_t stream, uint32_t track) {
    return zoe_matches_pattern(
        scope->thread,
        zoe_get_definition_text(zoe_scope_get_stream(scope, stream), track, ZOE_DEFINITION_TRACK));
}

int64_t zoe_scope_get_covered_start_ns(const zoe_scope *scope) {
    return ZOE_MAX(scope->start_ns, scope->capture->start_ns);
}

int64_t zoe_scope_get_covered_end_ns(const zoe_scope *scope) {
    return ZOE_MAX(ZOE_MIN(scope->end_ns, scope->capture->end_ns),
                   zoe_scope_get_covered_start_ns(scope));
}

zoe_scope zoe_scope_from_times(const zoe_scope *scope, int64_t start_ns, int64_t end_ns) {
    zoe_scope narrowed = *scope;
    /* `start_ns` is exclusive, but events at the capture's first timestamp must be included. */
    narrowed.start_ns = start_ns > scope->capture->start_ns ? start_ns : -1;
    narrowed.end_ns = ZOE_MAX(end_ns, narrowed.start_ns);
    narrowed.gpu_first_frame = narrowed.gpu_end_frame = 0;
    return narrowed;
}

static void add_gpu_frame(zoe_scope *scope, const zoe_frame *frame) {
    scope->gpu_end_frame = frame->number + 1;
    scope->submit_end_ns = frame->end_ns;
    if (frame->gpu_spans) {
        scope->gpu_start_ns = ZOE_MIN(scope->gpu_start_ns, frame->gpu_start_ns);
        scope->gpu_end_ns = ZOE_MAX(scope->gpu_end_ns, frame->gpu_end_ns);
    }
}

bool zoe_scope_set_has_gpu(const zoe_scope *scope, uint32_t set) {
    return set == 0 || zoe_is_window_set(zoe_scope_get_stream(scope, scope->stream), set);
}

void zoe_scope_set_gpu_frame(zoe_scope *scope, const zoe_frame *frame) {
    scope->gpu_by_submit_time =
        zoe_is_window_set(zoe_scope_get_stream(scope, scope->stream), frame->set);
    scope->submit_start_ns = frame->start_ns;
    scope->gpu_first_frame = frame->number;
    scope->gpu_start_ns = frame->start_ns;
    scope->gpu_end_ns = frame->end_ns;
    add_gpu_frame(scope, frame);
}

zoe_scope zoe_scope_from_frame(const zoe_scope *scope, const zoe_frame *frame) {
    zoe_scope narrowed = zoe_scope_from_times(scope, frame->start_ns, frame->end_ns);
    narrowed.frame_thread = frame->thread;
    if (zoe_scope_set_has_gpu(scope, frame->set)) {
        zoe_scope_set_gpu_frame(&narrowed, frame);
    }
    return narrowed;
}

void zoe_scope_add_frame(zoe_scope *scope, const zoe_frame *frame) {
    scope->end_ns = ZOE_MAX(scope->end_ns, frame->end_ns);
    if (scope->gpu_end_frame) {
        add_gpu_frame(scope, frame);
    }
}

zoe_frame_iterator zoe_scope_iterate_frames(const zoe_scope *scope) {
    return (zoe_frame_iterator){.capture = scope->capture,
                                .stream = scope->stream,
                                .set = scope->set,
                                .start_ns = ZOE_MAX(scope->start_ns, 0),
                                .end_ns = ZOE_MAX(scope->end_ns, 1)};
}

bool zoe_scope_next_frame(const zoe_scope *scope, zoe_frame_iterator *iterator, zoe_frame *frame) {
    while (zoe_frame_iterator_next(iterator, frame)) {
        if (zoe_scope_has_time(scope, frame->end_ns)) {
            return true;
        }
    }
    return false;
}

bool zoe_scope_next_timed_frame(const zoe_scope *scope, zoe_frame_iterator *iterator,
                                zoe_frame *frame) {
    while (zoe_scope_next_frame(scope, iterator, frame)) {
        if (zoe_frame_is_timed(frame)) {
            return true;
        }
    }
    return false;
}
