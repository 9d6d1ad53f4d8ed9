/* zoe view in Chromium, on a capture of a billion zones and live. The capture takes half a minute
 * and most of a gigabyte to make; VIEWER_BENCH_FILE names a file that caches it between runs. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/bench/support/bench.h"
#include "tests/bench/viewer/shapes.h"

int main(void) {
    const char *cached_path = getenv("VIEWER_BENCH_FILE");
    const char *path = cached_path ? cached_path : "game.zoe";
    shape game = {"game", bench_scale_count(25000), 16000000, 4, 2500, 1, 200, 20};
    if (access(path, R_OK) != 0) {
        write_shape(&game, path);
    }
    measure_file(game.frames == 25000 ? "a billion zones" : "scaled down", path);
    measure_live();
    return bench_get_exit_status();
}
