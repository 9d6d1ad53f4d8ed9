/* zoe export and zoe import, on our own JSON and on the shapes that other tracers write. */
#include <inttypes.h>
#include <stdio.h>

#include "tests/bench/exchange/workload.h"
#include "tests/bench/support/bench.h"

#define EPOCH_US UINT64_C(1712867402000000)

/* 100 MB/s is 10 ns a byte. */
static void print_rows(const char *label, bench_usage usage, const char *text_path, bool is_json) {
    double bytes = bench_get_file_bytes(text_path);
    char name[128];
    snprintf(name, sizeof name, "%s: wall time (%.0f MB/s)", label, bytes / usage.wall_ns * 1e3);
    bench_print_row(name, usage.wall_ns / bytes, "ns/B", is_json ? 10 : 0);
    snprintf(name, sizeof name, "%s: CPU time", label);
    bench_print_row(name, usage.cpu_ns / bytes, "ns/B", 0);
    snprintf(name, sizeof name, "%s: memory, for %.0f MB", label, bytes / 1e6);
    bench_print_row(name, usage.peak_mib, "MiB", bytes / 2 / (1 << 20));
}

static void write_pairs(FILE *out, uint64_t i) {
    for (uint64_t edge = 0; edge < 2; edge++) {
        fprintf(out,
                "{\"name\":\"task %" PRIu64 "\",\"ph\":\"%c\",\"ts\":%" PRIu64
                ".25,\"pid\":1,\"tid\":%" PRIu64 "},\n",
                i % 100000, "BE"[edge], 2 * i + edge, i % 64);
    }
}

static void write_pytorch(FILE *out, uint64_t i) {
    static const char *const kinds[] = {"cpu_op", "cuda_runtime", "kernel"};
    static const char *const names[] = {"aten::addmm", "cudaLaunchKernel",
                                        "ampere_sgemm_128x64_nn"};
    for (unsigned kind = 0; kind < 3; kind++) {
        fprintf(
            out,
            "  {\n    \"ph\": \"X\", \"cat\": \"%s\", \"name\": \"%s\", \"pid\": %d, \"tid\": 7,\n"
            "    \"ts\": %" PRIu64 ".125, \"dur\": %u.5,\n    \"args\": {\n      \"External id\": "
            "%" PRIu64 ", \"device\": 0, \"stream\": 7, \"correlation\": %" PRIu64
            ", \"grid\": [8, 16, 5]\n    }\n  },\n",
            kinds[kind], names[kind], kind == 2 ? 0 : 4321, EPOCH_US + 10 * i + kind, 8 - 3 * kind,
            i, i);
    }
}

static void write_mantid(FILE *out, uint64_t i) {
    fprintf(out,
            "ThreadID=1403%" PRIu64 ", AlgorithmName=Rebin, StartTime=%" PRIu64 ", EndTime=%" PRIu64
            "\n",
            i % 8, 1000 * i, 1000 * i + 900);
}

static void measure_import(const char *label, const char *prefix, void (*write)(FILE *, uint64_t),
                           uint64_t count) {
    FILE *out = fopen("trace", "w");
    if (!out) {
        bench_fail("cannot write the trace");
    }
    fputs(prefix, out);
    for (uint64_t i = 0, end = bench_scale_count(count); i < end; i++) {
        write(out, i);
    }
    fclose(out);
    print_rows(label, BENCH_RUN("zoe", "import", "trace", "-fo", "in.zoe"), "trace",
               prefix[0] == '[');
    remove("trace");
}

int main(void) {
    bench_write_workload("own.zoe", bench_scale_count(3000000), 800);
    print_rows("export JSON", BENCH_RUN("zoe", "export", "own.zoe", "-o", "own.json"), "own.json",
               true);
    print_rows("import it", BENCH_RUN("zoe", "import", "own.json", "-o", "in.zoe"), "own.json",
               true);
    remove("own.json");
    print_rows("export CSV", BENCH_RUN("zoe", "export", "own.zoe", "-o", "own.csv"), "own.csv",
               false);
    remove("own.csv");
    measure_import("import B/E, 100,000 names", "[\n", write_pairs, 2000000);
    measure_import("import PyTorch", "[\n", write_pytorch, 400000);
    measure_import("import Mantid", "START_POINT: 1700000000000000000 MAX_THREAD: 8\n",
                   write_mantid, 2000000);
    return bench_get_exit_status();
}
