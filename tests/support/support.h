/* Helpers for tests: temporary files, recording, and small captures as arrays.
 * Link zoe_test_support. This header includes cmocka, and any failure here fails the running
 * test. */
#ifndef ZOE_TESTS_SUPPORT_SUPPORT_H
#define ZOE_TESTS_SUPPORT_SUPPORT_H

#include "tests/environment/cmocka.h"
#include "tool/capture/capture.h"

/* ---- Files and programs ---- */

/* Returns the path of `name` in this process's temporary directory, which is removed at exit. The
 * string is valid until then. The first call also points ZOE_SOCKET_DIR there, unless it is set. */
const char *zoe_test_get_path(const char *name);
/* Like zoe_test_get_path, with a unique name that ends in `suffix`. */
const char *zoe_test_make_unique_path(const char *suffix);

/* Returns the file's contents, NUL-terminated, for the caller to free. `size` may be nullptr. */
char *zoe_test_read_file(const char *path, size_t *size);
void zoe_test_write_file(const char *path, const void *bytes, size_t size);

typedef struct zoe_test_output {
    int status; /* the exit status, or 128 + the signal */
    char *out;
    char *err;
} zoe_test_output;

/* Runs a program, found on PATH, to its end. Leading "NAME=value" words set its environment.
 * `argv` ends with NULL. ZOE_TEST_RUN(ZOE_TEST_TOOL, "report", path) runs the built zoe. */
zoe_test_output zoe_test_run(const char *const *argv);
#define ZOE_TEST_RUN(...) zoe_test_run((const char *const[]){__VA_ARGS__, nullptr})
void zoe_test_output_free(zoe_test_output *output);

#define zoe_assert_contains(text, part) zoe_test_assert_contains(text, part, __FILE__, __LINE__)
void zoe_test_assert_contains(const char *text, const char *substring, const char *file, int line);
size_t zoe_test_count_text(const char *text, const char *substring);

/* Whether the build has this sanitizer, such as "thread". With "", whether it has any. */
bool zoe_test_has_sanitizer(const char *name);

/* ---- A capture, loaded into arrays ----
 * Strings are never NULL, and last as long as the capture. `stream` indexes reader->streams. */

typedef struct zoe_test_zone {
    const char *name;
    zoe_site_info site;
    const char *parent; /* the enclosing zone's name, or "" */
    uint32_t stream;
    uint32_t thread;
    uint32_t os_thread;
    const char *thread_name;
    uint32_t depth;
    int64_t start_ns;
    int64_t end_ns; /* ZOE_STILL_OPEN if it never finished */
    int64_t children_ns;
} zoe_test_zone;

typedef struct zoe_test_span {
    const char *name;
    const char *parent; /* or "" */
    const char *track;  /* the queue's name */
    const char *api;
    const char *device;
    const char *text;
    uint32_t stream;
    uint32_t track_id;
    uint32_t depth;
    uint32_t flags;
    uint32_t submit_thread;
    int64_t start_ns;
    int64_t end_ns;
    int64_t children_ns;
    int64_t submit_ns;
    int64_t error_ns;
    uint64_t frame;
    uint64_t submit_id;
    uint64_t bytes;
} zoe_test_span;

typedef struct zoe_test_typed_event {
    uint32_t type; /* a zoe_record_type */
    uint32_t stream;
    uint32_t thread;
    int64_t time_ns;
    uint64_t fields[ZOE_RECORD_FIELDS];
    const char *text;
    size_t text_size;
    const char *name; /* of its plot, frame set, or span's or diagnostic's site; or "" */
    const char *zone; /* the name of the innermost open zone, or "" */
    size_t order;     /* in the file */
} zoe_test_typed_event;

typedef struct zoe_test_frame {
    zoe_frame frame;
    uint32_t stream;
    const char *set; /* "" for the main frames */
} zoe_test_frame;

typedef struct zoe_test_capture {
    const char *path;
    zoe_capture *reader; /* its streams have the processes, threads, gaps and ends */
    zoe_capture_integrity integrity;
    ZOE_ARRAY(zoe_test_zone) zones;          /* by start, parents first */
    ZOE_ARRAY(zoe_test_span) spans;          /* by start, parents first */
    ZOE_ARRAY(zoe_test_typed_event) records; /* of every type, by time */
    ZOE_ARRAY(zoe_test_frame) frames;        /* by stream, set (main first) and number */
    uint64_t diagnostics[16];                /* counts by zoe_diagnostic; [0] is their sum */
    uint64_t gpu_losses[16];                 /* spans by zoe_gpu_loss; [0] is their sum */
} zoe_test_capture;

zoe_test_capture *zoe_test_load(const char *path);
void zoe_test_free(zoe_test_capture *capture);

/* Runs `body` in a forked child that has ZOE_OUTPUT set, and loads what it recorded. The child
 * must exit with 0; a failed assertion in `body` aborts it, and so fails the test. The test's own
 * process must not have started the profiler. */
zoe_test_capture *zoe_test_record(void (*body)(void *argument), void *argument);
/* Like zoe_test_record, in this process, so that the statements can assign local variables. It
 * calls zoe_start and zoe_stop, so frame numbers continue from earlier recordings. The test must
 * link zoe::core. */
#define ZOE_TEST_RECORD_HERE(capture, ...)                                            \
    do {                                                                              \
        const char *zoe_test_file = zoe_test_make_unique_path(".zoe");                \
        assert_int_equal(zoe_start(&(zoe_options){.output = zoe_test_file}), ZOE_OK); \
        __VA_ARGS__;                                                                  \
        zoe_stop();                                                                   \
        (capture) = zoe_test_load(zoe_test_file);                                     \
    } while (0)
/* Runs a program as zoe_test_run does, with ZOE_OUTPUT set. With `output` NULL it must exit with
 * 0; otherwise the caller checks and frees that. */
zoe_test_capture *zoe_test_record_program(const char *const *argv, zoe_test_output *output);

/* A NULL name matches all. Zones count only if they finished. */
size_t zoe_test_count_zones(const zoe_test_capture *capture, const char *name);
size_t zoe_test_count_spans(const zoe_test_capture *capture, const char *name);
size_t zoe_test_count_records(const zoe_test_capture *capture, uint32_t type);
size_t zoe_test_count_frames(const zoe_test_capture *capture, const char *set);
/* Return match number `index`, from 0, which must exist. */
const zoe_test_zone *zoe_test_get_zone(const zoe_test_capture *capture, const char *name,
                                       size_t index);
const zoe_test_span *zoe_test_get_span(const zoe_test_capture *capture, const char *name,
                                       size_t index);
const zoe_test_typed_event *zoe_test_get_record(const zoe_test_capture *capture, uint32_t type,
                                                size_t index);
/* The main stream's main frame with this number, which must exist. */
const zoe_frame *zoe_test_get_main_frame(const zoe_test_capture *capture, uint64_t number);

/* The next number of a seeded sequence, below `limit`. */
uint64_t zoe_test_generate_random(uint64_t *state, uint64_t limit);

#endif
