/* zoe view in Chromium, on captures of unusual shapes with 4 to 20 million zones each. */
#include <string.h>

#include "core/base/array.h"
#include "tests/bench/support/bench.h"
#include "tests/bench/viewer/shapes.h"

/* An argument picks the shapes whose names hold it. */
int main(int argc, char **argv) {
    const shape shapes[] = {
        {"deep recursion", bench_scale_count(2500), 16000000, 1, 8, 1000, 4},
        {"100,000 names", bench_scale_count(2000), 16000000, 1, 2500, 1, 100000},
        {"text on every zone", bench_scale_count(1000), 16000000, 1, 2500, 1, 200, .texts = true},
        {"64 threads", bench_scale_count(800), 16000000, 64, 100, 1, 200},
        {"a million tiny frames", bench_scale_count(1000000), 10000, 1, 1, 1, 4},
        {"one frame of an hour", 1, 3600000000000, 1, bench_scale_count(5000000), 1, 200},
    };
    for (size_t i = 0; i < ZOE_COUNT_OF(shapes); i++) {
        if (argc < 2 || strstr(shapes[i].name, argv[1])) {
            write_shape(&shapes[i], "shape.zoe");
            measure_file(shapes[i].name, "shape.zoe");
        }
    }
    return bench_get_exit_status();
}
