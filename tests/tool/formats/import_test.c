/* zoe import, on traces that other programs write. */
#include <stdio.h>
#include <string.h>
#include <zlib.h>
#include <zoe/zoe.h>

#include "core/format/job_records.h"
#include "tests/support/game.h"
#include "tool/formats/common/decimal.h"

static char last_stderr[4096];

/* Backticks in `text` become double quotes. */
static const char *write_trace(const char *text) {
    const char *path = zoe_test_make_unique_path(".trace");
    char *copy = strdup(text);
    for (char *quote = copy; (quote = strchr(quote, '`'));) {
        *quote = '"';
    }
    zoe_test_write_file(path, copy, strlen(copy));
    free(copy);
    return path;
}

static int run_import(const char *const *arguments) {
    zoe_test_output output = zoe_test_run(arguments);
    int status = output.status;
    snprintf(last_stderr, sizeof last_stderr, "%s", output.err);
    zoe_test_output_free(&output);
    return status;
}

#define IMPORT(...) run_import((const char *const[]){ZOE_TEST_TOOL, "import", __VA_ARGS__, nullptr})

static zoe_test_capture *import_file(const char *path, const char *frame_zone) {
    const char *out = zoe_test_make_unique_path(".zoe");
    if (IMPORT(path, "-o", out, frame_zone ? "--frame-zone" : nullptr, frame_zone) != 0) {
        fail_msg("%s", last_stderr);
    }
    return zoe_test_load(out);
}

/* Compares the zones as "PARENT/NAME START-END", relative to the start of the capture. */
static void assert_zones_and_free(zoe_test_capture *capture, const char *expected) {
    char text[1024] = "";
    for (size_t i = 0; i < capture->zones.count; i++) {
        const zoe_test_zone *zone = &capture->zones.items[i];
        int64_t origin_ns = capture->reader->start_ns;
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s%s/%s %lld-%lld", i ? " " : "",
                 zone->parent, zone->name, (long long)(zone->start_ns - origin_ns),
                 zone->end_ns == ZOE_STILL_OPEN ? -1 : (long long)(zone->end_ns - origin_ns));
    }
    assert_string_equal(text, expected);
    zoe_test_free(capture);
}

static void assert_zones(const char *trace, const char *expected) {
    assert_zones_and_free(import_file(write_trace(trace), nullptr), expected);
}

static void assert_rejected(const char *trace, const char *reason) {
    const char *out = zoe_test_make_unique_path(".zoe");
    assert_int_equal(IMPORT(write_trace(trace), "-o", out), 2);
    zoe_assert_contains(last_stderr, reason);
    assert_null(fopen(out, "r"));
}

#define X(name, ts, dur) "{`ph`:`X`,`name`:`" #name "`,`ts`:" #ts ",`dur`:" #dur "}"
#define B(name, ts) "{`ph`:`B`,`name`:`" #name "`,`ts`:" #ts "}"
#define E(name, ts) "{`ph`:`E`,`name`:`" #name "`,`ts`:" #ts "}"
#define END(ts) "{`ph`:`E`,`ts`:" #ts "}"
#define TWO_EVENTS X(b, 1, 1) ",\n" X(a, 0, 5)
#define TWO_ZONES "/a 0-5000 a/b 1000-2000"

static void test_decimals_are_exact(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int64_t ns;
    } valid[] = {{"1712867402348256.123", INT64_C(1712867402348256123)},
                 {"0.0005", 1},
                 {"0.00049", 0},
                 {"-1.5", -1500},
                 {"1.7e15", INT64_C(1700000000000000000)},
                 {"12345E-4", 1235},
                 {"0e999999999999", 0},
                 {"7e-999999999999", 0}};
    static const char *const invalid[] = {"",  "-", "1e", "1x", "null", "1e16", "1e999999999999",
                                          ".5"};
    int64_t ns;
    for (size_t i = 0; i < ZOE_COUNT_OF(valid); i++) {
        assert_true(zoe_decimal_parse_time(zoe_slice_from_text(valid[i].text, SIZE_MAX), 3, &ns));
        assert_int_equal(ns, valid[i].ns);
        assert_false(zoe_decimal_parse_time(zoe_slice_from_text(invalid[i], SIZE_MAX), 3, &ns));
    }
    assert_true(zoe_decimal_parse(zoe_slice_from_text("-9223372036854775808", SIZE_MAX), 0, &ns));
    assert_int_equal(ns, INT64_MIN);
    static const char *const overflows[] = {"9223372036854775807.5", "-9223372036854775809",
                                            "18446744073709551615.5", "18446744073709551616"};
    for (size_t i = 0; i < ZOE_COUNT_OF(overflows); i++) {
        assert_false(zoe_decimal_parse(zoe_slice_from_text(overflows[i], SIZE_MAX), 0, &ns));
    }
    assert_zones("[" X(a, 1712867402348256.001, 0.005) "," X(b, 1712867402348256.003, 0.001) "]",
                 "/a 0-5 a/b 2-3");
}

static void test_syntax_variants_import_identically(void **state) {
    (void)state;
    static const char *const variants[] = {
        "[" TWO_EVENTS "]",
        "[" TWO_EVENTS,
        "[" TWO_EVENTS ",\n",
        "[" TWO_EVENTS ",\n]",
        "[" TWO_EVENTS ",{}]",
        "{`other`:{`traceEvents`:[" X(c, 0, 1) "]},`traceEvents`:[" TWO_EVENTS "],`more`:[[1],{}]}",
        "\xef\xbb\xbf\r\n\r\n[\r\n" X(b, 1, 1) ",\r\n\r\n" X(a, 0, 5) "\r\n]\r\n\r\n",
        "[{`dur`:`1`,`ts`:`1.0`,`name`:`\\u0062`,`ph`:`X`}," X(a, 0, 5) "]",
    };
    for (size_t i = 0; i < ZOE_COUNT_OF(variants); i++) {
        zoe_test_capture *capture = import_file(write_trace(variants[i]), nullptr);
        assert_true(capture->integrity.complete);
        assert_null(strstr(last_stderr, "skipped"));
        assert_zones_and_free(capture, TWO_ZONES);
    }
}

static void test_gzip_is_decompressed_and_verified(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".gz");
    char *text = zoe_test_read_file(write_trace("{`traceEvents`:[" TWO_EVENTS "]}"), nullptr);
    gzFile file = gzopen(path, "w");
    assert_true(gzputs(file, text) > 0 && gzclose(file) == Z_OK);
    assert_zones_and_free(import_file(path, nullptr), TWO_ZONES);
    free(text);

    size_t size;
    char *bytes = zoe_test_read_file(path, &size);
    zoe_test_write_file(path, bytes, size - 6);
    assert_zones_and_free(import_file(path, nullptr), TWO_ZONES);
    zoe_assert_contains(last_stderr, "truncated");
    bytes[size - 6] ^= 1;
    zoe_test_write_file(path, bytes, size);
    assert_int_equal(IMPORT(path, "-o", zoe_test_make_unique_path(".zoe")), 2);
    zoe_assert_contains(last_stderr, "damaged gzip");
    free(bytes);
}

static void test_truncated_trace_imports_complete_events(void **state) {
    (void)state;
    char trace[] = "{`traceEvents`:[" TWO_EVENTS ",{`name`:`c`,`args`:{`n`:[1.5]},`ts`:2,`ph`:`i`}";
    for (size_t size = strlen(trace); size-- > 0 && strstr(trace, "5},{");) {
        trace[size] = '\0';
        zoe_test_capture *capture = import_file(write_trace(trace), nullptr);
        assert_false(capture->integrity.complete);
        zoe_assert_contains(last_stderr, "truncated");
        assert_int_equal(capture->records.count, 0);
        assert_zones_and_free(capture, TWO_ZONES);
    }
}

static void test_begins_and_ends_are_matched(void **state) {
    (void)state;
    assert_zones("[" END(5) "," B(b, 1) "," B(a, 0) "," END(2) "]", TWO_ZONES);
    assert_zones("[" B(a, 0) "," X(b, 1, 1) "," E(a, 5) "]", TWO_ZONES);
    assert_zones("[" B(a, 0) "," B(b, 0) "," END(1) "," END(1) "]", "/a 0-1000 a/b 0-1000");
    assert_zones("[" B(a, 0) "," B(b, 0) "," END(1) "," END(1) "," X(c, 2, 0) "]",
                 "/a 0-1000 a/b 0-1000 /c 2000-2000");
    assert_zones("[" B(a, 0) "," B(b, 1) "," END(1) "," END(1) "]", "/a 0-1000 a/b 1000-1000");
    assert_zones("[" E(a, 0) "," B(a, 0) "]", "/a 0-0");

    assert_zones("[" END(0) "," B(a, 1) "," B(b, 2) "," E(c, 3) "," E(b, 4) "]",
                 "/a 0--1 a/b 1000-3000");
    zoe_assert_contains(last_stderr, ", 1 zone, 1 unfinished zone\n");
    zoe_assert_contains(last_stderr, "skipped ends with no begin: 2\n");

    assert_zones("[" B(a, 0) "," B(b, 1) "," E(a, 2) "," E(b, 3) "]", "/a 0-2000 /b 1000-3000");
    zoe_assert_contains(last_stderr,
                        "overlap without nesting, put on a second row of their thread: 1\n");
}

static void test_zone_without_duration_is_unfinished(void **state) {
    (void)state;
    assert_zones("[{`ph`:`X`,`name`:`a`,`ts`:0}," X(b, 1, -1) "," X(c, 2, 1) "]",
                 "/a 0--1 a/b 1000--1 b/c 2000-3000");
}

static void test_end_arguments_override_begin_arguments(void **state) {
    (void)state;
    zoe_test_capture *capture =
        import_file(write_trace("[{`ph`:`B`,`name`:`a`,`ts`:0,`args`:{`x`:1,`y`:`2\\nz: 0`}},"
                                "{`ph`:`E`,`ts`:1,`args`:{`x`:4,`z`:5}}]"),
                    nullptr);
    assert_string_equal(zoe_test_get_record(capture, ZOE_RECORD_ZONE_TEXT, 0)->text,
                        "y: 2\nz: 0\nx: 4\nz: 5");
    zoe_test_free(capture);
}

#define EVENT(phase, name, ts, rest) "{`ph`:`" #phase "`,`name`:`" #name "`,`ts`:" #ts "," rest "},"

static void test_async_events_are_matched_by_id(void **state) {
    (void)state;
    /* clang-format off */
    zoe_test_capture *capture = import_file(write_trace("["
        EVENT(b, load, 0, "`cat`:`io`,`id`:1,`pid`:1,`tid`:1")
        EVENT(b, other, 1, "`cat`:`net`,`id`:1,`pid`:1")
        EVENT(b, read, 2, "`cat`:`io`,`id2`:{`global`:1},`pid`:2")
        EVENT(e, read, 3, "`cat`:`io`,`id2`:{`local`:1},`pid`:2")
        EVENT(e, read, 4, "`cat`:`io`,`id`:1,`scope`:`elsewhere`,`pid`:1")
        EVENT(e, read, 5, "`cat`:`io`,`id`:1,`pid`:1")
        EVENT(n, progress, 5, "`cat`:`io`,`id`:1,`pid`:1")
        EVENT(e, load, 6, "`cat`:`io`,`id`:1,`pid`:1,`tid`:2")
        EVENT(S, old, 7, "`id`:1,`pid`:1")
        EVENT(F, old, 8, "`id`:1,`pid`:1")), nullptr);
    /* clang-format on */
    zoe_assert_contains(last_stderr, "skipped ends with no begin: 2\n");
    assert_string_equal(zoe_test_get_zone(capture, "other", 0)->thread_name, "async 2");
    assert_string_equal(zoe_test_get_zone(capture, "old", 0)->thread_name, "async 1");
    assert_string_equal(zoe_test_get_record(capture, ZOE_RECORD_MESSAGE, 0)->text, "progress");
    assert_zones_and_free(capture,
                          "/load 0-6000 /other 1000--1 load/read 2000-5000 /old 7000-8000");
}

static void test_flow_events_become_jobs(void **state) {
    (void)state;
    /* clang-format off */
    zoe_test_capture *capture = import_file(write_trace("["
        EVENT(s, task, 0, "`id`:7")
        EVENT(X, post, 0, "`dur`:1")
        EVENT(t, task, 2, "`id`:7")
        EVENT(X, pass, 2, "`dur`:2")
        EVENT(f, task, 3, "`id`:7")
        EVENT(X, run, 5, "`dur`:1,`bind_id`:`0x9`,`flow_out`:true")
        EVENT(X, reply, 7, "`dur`:2,`bind_id`:`0x9`,`flow_in`:true")
        EVENT(s, last, 8, "`id`:7")
        EVENT(X, around, 10, "`dur`:2")
        EVENT(f, last, 11, "`id`:7,`bp`:`e`")), nullptr);
    /* clang-format on */
    static const char *const flows[][2] = {
        {"post", "pass"}, {"pass", "run"}, {"run", "reply"}, {"reply", "around"}};
    assert_int_equal(capture->records.count, 2 * ZOE_COUNT_OF(flows));
    for (size_t i = 0; i < ZOE_COUNT_OF(flows); i++) {
        const zoe_test_typed_event *queued = zoe_test_get_record(capture, ZOE_RECORD_JOB_QUEUED, i);
        const zoe_test_typed_event *started =
            zoe_test_get_record(capture, ZOE_RECORD_JOB_STARTED, i);
        assert_string_equal(queued->zone, flows[i][0]);
        assert_string_equal(started->zone, flows[i][1]);
        assert_int_equal(queued->fields[0], started->fields[0]);
    }
    zoe_test_free(capture);
}

static void test_other_phases_are_imported_or_counted(void **state) {
    (void)state;
    zoe_test_capture *capture = import_file(
        write_trace("{`samples`:[{},{}],`systemTraceEvents`:`# tracer`,`traceEvents`:["
                    "{`ph`:`X`,`name`:`a`,`pid`:7,`tid`:`io`,`ts`:0,`dur`:1,"
                    "`args`:{`file`:`x.c`,`dims`:[[1,2],{`k`:null}]}},"
                    "{`ph`:`X`,`name`:`b`,`pid`:7,`tid`:8,`ts`:1,`dur`:1},"
                    "{`ph`:`M`,`name`:`thread_name`,`pid`:7,`tid`:8,`args`:{`name`:`render`}},"
                    "{`ph`:`M`,`name`:`process_name`,`pid`:7,`args`:{`name`:`game`}},"
                    "{`ph`:`C`,`name`:`heap`,`pid`:7,`ts`:1,`args`:{`used`:9007199254740993,"
                    "`share`:0.5,`kind`:`big`}},"
                    "{`ph`:`i`,`name`:`saved`,`pid`:7,`ts`:2,`args`:{`slot`:3}},"
                    "{`ph`:`b`},{`ph`:`e`},{`ph`:`s`},{`ph`:`O`},{`ph`:`?`},"
                    "{`ph`:`X`,`pid`:7,`ts`:1,`dur`:-2},{`ph`:`B`,`pid`:7}]}"),
        nullptr);
    assert_string_equal(capture->reader->streams.items[0].process.program, "game");
    assert_int_equal(capture->reader->streams.items[0].process.pid, 7);
    assert_string_equal(zoe_test_get_zone(capture, "a", 0)->thread_name, "io");
    assert_string_equal(zoe_test_get_zone(capture, "b", 0)->thread_name, "render");
    assert_string_equal(zoe_test_get_record(capture, ZOE_RECORD_ZONE_TEXT, 0)->text,
                        "file: x.c\ndims: [[1,2],{k:null}]");
    assert_string_equal(zoe_test_get_record(capture, ZOE_RECORD_MESSAGE, 0)->text,
                        "saved\nslot: 3");
    assert_string_equal(zoe_test_get_record(capture, ZOE_RECORD_PLOT_DOUBLE, 0)->name,
                        "heap share");
    assert_int_equal(zoe_test_get_record(capture, ZOE_RECORD_PLOT_INT, 0)->fields[ZOE_PLOT_VALUE],
                     UINT64_C(9007199254740993));
    static const char *const skips[] = {
        "with no id: 3\n",  "stack samples: 2\n", "memory dumps: 1\n", "unknown phase: 1\n",
        "or duration: 2\n", "not numbers: 1\n",   "system traces: 1\n"};
    assert_int_equal(zoe_test_count_text(last_stderr, "skipped"), ZOE_COUNT_OF(skips));
    for (size_t i = 0; i < ZOE_COUNT_OF(skips); i++) {
        zoe_assert_contains(last_stderr, skips[i]);
    }
    zoe_test_free(capture);
}

#define ON_CPU(cat, name, ts, dur, args)                                                     \
    "{`ph`:`X`,`cat`:`" cat "`,`name`:`" name "`,`pid`:50,`tid`:51,`ts`:" #ts ",`dur`:" #dur \
    ",`args`:{" args "}},"
#define ON_GPU(cat, name, ts, dur, args)                                                   \
    "{`ph`:`X`,`cat`:`" cat "`,`name`:`" name "`,`pid`:0,`tid`:7,`ts`:" #ts ",`dur`:" #dur \
    ",`args`:{`device`:0,`stream`:7," args "}},"

static void test_pytorch_trace_yields_frames_and_gpu_spans(void **state) {
    (void)state;
    /* clang-format off */
    zoe_test_capture *capture = import_file(write_trace("{`traceEvents`:["
        ON_GPU("kernel", "sgemm", 9000000, 30, "`correlation`:11")
        ON_GPU("gpu_memcpy", "Memcpy HtoD", 150, 5, "`correlation`:12,`bytes`:4096")
        ON_GPU("kernel", "earlier", 1, 2, "`correlation`:3")
        ON_GPU("gpu_user_annotation", "ProfilerStep#5", 150, 5, "`id`:1")
        ON_CPU("user_annotation", "ProfilerStep#6", 100, 100, "")
        ON_CPU("user_annotation", "ProfilerStep#5", 0, 90, "")
        ON_CPU("cuda_runtime", "cudaLaunchKernel", 10, 5, "`correlation`:11")
        ON_CPU("cuda_runtime", "cudaMemcpyAsync", 110, 5, "`correlation`:12")
        ON_CPU("cuda_runtime", "cudaStreamSynchronize", 120, 40, "`correlation`:13")
        "{`ph`:`s`,`cat`:`ac2g`,`id`:11}],"
        "`deviceProperties`:[{`id`:0,`name`:`A100`}],`baseTimeNanoseconds`:1700000000000000000}"),
        nullptr);
    /* clang-format on */
    assert_int_equal(capture->reader->streams.count, 1);
    assert_int_equal(capture->reader->streams.items[0].process.start_unix_ns,
                     INT64_C(1700000000000000000));
    assert_int_equal(zoe_test_count_zones(capture, "ProfilerStep"), 2);
    assert_int_equal(zoe_test_count_frames(capture, ""), 2);
    assert_int_equal(zoe_frame_get_time_ns(zoe_test_get_main_frame(capture, 5)), 90000);
    assert_int_equal(zoe_test_get_main_frame(capture, 5)->gpu_busy_ns, 30000);
    assert_int_equal(zoe_test_get_main_frame(capture, 6)->gpu_wait_ns, 40000);

    const zoe_test_span *kernel = zoe_test_get_span(capture, "sgemm", 0);
    assert_int_equal(kernel->submit_ns,
                     zoe_test_get_zone(capture, "cudaLaunchKernel", 0)->start_ns);
    assert_int_equal(kernel->submit_thread, 51);
    assert_string_equal(kernel->track, "stream 7");
    assert_string_equal(kernel->device, "A100 #0");
    assert_int_equal(zoe_test_get_span(capture, "Memcpy HtoD", 0)->frame, 6);
    assert_int_equal(zoe_test_get_span(capture, "Memcpy HtoD", 0)->bytes, 4096);
    assert_int_equal(zoe_test_get_span(capture, "earlier", 0)->flags, ZOE_SPAN_UNMATCHED);
    zoe_assert_contains(last_stderr, "skipped GPU waits and annotations: 1\n");
    zoe_test_free(capture);
}

static void test_frame_zone_option_marks_frames(void **state) {
    (void)state;
    const char *path = write_trace("[" X(swap2, 28, 2) "," B(swap1, 9) "," END(10) "," X(
        a, 0, 1) ","
                 "{`ph`:`i`,`name`:`swap3`,`ts`:70}]");
    zoe_test_capture *capture = import_file(path, "swap*");
    assert_int_equal(zoe_test_count_frames(capture, ""), 3);
    assert_false(zoe_frame_is_timed(zoe_test_get_main_frame(capture, 0)));
    assert_int_equal(zoe_frame_get_time_ns(zoe_test_get_main_frame(capture, 1)), 20000);
    assert_int_equal(zoe_frame_get_time_ns(zoe_test_get_main_frame(capture, 2)), 40000);
    zoe_test_free(capture);
    assert_int_equal(IMPORT(path, "--frame-zone", "flip", "-o", zoe_test_make_unique_path(".zoe")),
                     2);
    zoe_assert_contains(last_stderr, "no zone or instant named 'flip'");
}

#define START_POINT "START_POINT: 1800000000002000000 MAX_THREAD: 4"
#define INNER "ThreadID=18446744073709551615, AlgorithmName=Rebin, v=2, StartTime=5, EndTime=9"
#define OUTER "ThreadID=18446744073709551615, AlgorithmName=Load, StartTime=5, EndTime=9"
#define OTHER "ThreadID=18446744073709551614, AlgorithmName=Fit, StartTime=6, EndTime=20"
#define ALGORITHMS "/Load 0-4 Load/Rebin, v=2 0-4 /Fit 1-15"
#define MANTID START_POINT "\n" INNER "\n" OUTER "\n" OTHER "\n"

static void test_mantid_algorithms_become_zones(void **state) {
    (void)state;
    assert_zones(MANTID, ALGORITHMS);
    assert_zones("\xef\xbb\xbf\r\n" START_POINT "\r\n\r\n" INNER "\r\n" OUTER " \r\n\r\n" OTHER,
                 ALGORITHMS);
    assert_null(strstr(last_stderr, "truncated"));
    assert_zones(MANTID "ThreadID=1, Algor", ALGORITHMS);
    zoe_assert_contains(last_stderr, "truncated");
}

static void test_invalid_files_report_cause_and_position(void **state) {
    (void)state;
    assert_rejected("", "is empty");
    assert_rejected("\n\n  time,name\n", "line 3, column 3: this is neither");
    assert_rejected("\xff\xfe[", "UTF-16");
    assert_rejected("{`nodes`:[]}", "no list named \"traceEvents\"");
    assert_rejected("[]", "has no zone");
    assert_rejected("[\n" X(a, 0, 1) ",\n  {`ph` `X`}]",
                    "line 3, column 11: this is not valid JSON");
    assert_rejected("[\r\n" X(a, 0, 1) ",\r\n7]", "line 3, column 1: an event must be an object");
    assert_rejected("[" X(a, 0, 1) "] x", "not valid JSON");
    assert_rejected("[" X(a, -2e15, 1) "," X(a, 2e15, 1) "]", "73 years");
    assert_rejected("START_POINT: soon\n", "line 1, column 1: expected 'START_POINT");
    assert_rejected(MANTID "\nLoad took 5\n", "line 6, column 1: expected 'ThreadID");
    assert_rejected(START_POINT "\nThreadID=1, AlgorithmName=A, StartTime=2, EndTime=1\n",
                    "line 2, column 1: EndTime is before");
    assert_int_equal(IMPORT(zoe_game_write((zoe_game){.frames = 2}), "-o", "-"), 2);
    zoe_assert_contains(last_stderr, "is a capture already");
    assert_int_equal(IMPORT(TEST_BIN_DIR, "-o", "-"), 2);
    zoe_assert_contains(last_stderr, "Is a directory");
}

static void test_add_to_aligns_trace_with_capture(void **state) {
    (void)state;
    const char *path = zoe_game_write((zoe_game){.frames = 10});
    zoe_test_capture *before = zoe_test_load(path);
    assert_int_equal(IMPORT(write_trace("[" X(a, 0, 1) "]"), "--add-to", path), 2);
    zoe_assert_contains(last_stderr, "has no wall-clock time");
    assert_int_equal(IMPORT(write_trace("[" X(a, 1800000060010000, 1) "]"), "--add-to", path), 2);
    zoe_assert_contains(last_stderr, "begins 60.0 s after");

    assert_int_equal(IMPORT(write_trace(MANTID), "--add-to", path), 0);
    assert_int_equal(IMPORT(write_trace("[" X(a, 1800000000003000, 1) "]"), "--add-to", path), 0);
    assert_int_equal(IMPORT(write_trace("[" X(b, 77, 1) "]"), "--add-to", path, "--at", "4ms"), 0);
    zoe_test_capture *after = zoe_test_load(path);
    assert_int_equal(zoe_test_get_zone(after, "Load", 0)->start_ns, ZOE_GAME_START_NS + 2000005);
    assert_int_equal(zoe_test_get_zone(after, "a", 0)->start_ns, ZOE_GAME_START_NS + 3000000);
    assert_int_equal(zoe_test_get_zone(after, "b", 0)->start_ns, ZOE_GAME_START_NS + 4000000);
    assert_true(after->integrity.complete);
    zoe_lines old_lines = zoe_list_capture(before, ZOE_LIST_ALL, 0);
    zoe_lines new_lines = zoe_list_capture(after, ZOE_LIST_ALL, 0);
    assert_int_equal(zoe_count_missing_lines(&new_lines, &old_lines), 5);
    zoe_lines_free(&old_lines);
    zoe_lines_free(&new_lines);
    zoe_test_free(before);
    zoe_test_free(after);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_decimals_are_exact),
        cmocka_unit_test(test_syntax_variants_import_identically),
        cmocka_unit_test(test_gzip_is_decompressed_and_verified),
        cmocka_unit_test(test_truncated_trace_imports_complete_events),
        cmocka_unit_test(test_begins_and_ends_are_matched),
        cmocka_unit_test(test_zone_without_duration_is_unfinished),
        cmocka_unit_test(test_end_arguments_override_begin_arguments),
        cmocka_unit_test(test_async_events_are_matched_by_id),
        cmocka_unit_test(test_flow_events_become_jobs),
        cmocka_unit_test(test_other_phases_are_imported_or_counted),
        cmocka_unit_test(test_pytorch_trace_yields_frames_and_gpu_spans),
        cmocka_unit_test(test_frame_zone_option_marks_frames),
        cmocka_unit_test(test_mantid_algorithms_become_zones),
        cmocka_unit_test(test_invalid_files_report_cause_and_position),
        cmocka_unit_test(test_add_to_aligns_trace_with_capture),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
