#include "core/drain/calibration.h"

#include "core/os/clock.h"

constexpr uint64_t UNIT_SCALE = UINT64_C(1) << ZOE_TICK_SCALE_BITS;
/* Counters run at between 10 MHz and 100 GHz. */
constexpr uint64_t MAX_SCALE = 100 * UNIT_SCALE;
constexpr uint64_t MIN_SCALE = UNIT_SCALE / 100;
constexpr int64_t MIN_BASELINE_NS = 20 * ZOE_NS_PER_MS;

zoe_clock_pair zoe_read_clock_pair(bool uses_counter) {
    zoe_clock_pair best = {0};
    if (!uses_counter) {
        best.ns = zoe_os_get_time_ns();
        best.ticks = (uint64_t)best.ns;
        return best;
    }
    /* An interrupt can fall between the reads, so the attempt with the smallest width is used. */
    uint64_t min_width = UINT64_MAX;
    for (int attempt = 0; attempt < 4; attempt++) {
        uint64_t before = zoe_os_read_counter();
        int64_t ns = zoe_os_get_time_ns();
        uint64_t width = zoe_os_read_counter() - before;
        if (width < min_width) {
            min_width = width;
            best = (zoe_clock_pair){before + width / 2, ns};
        }
    }
    return best;
}

void zoe_calibration_start(zoe_calibration *calibration, bool uses_counter, zoe_clock_pair pair) {
    *calibration = (zoe_calibration){uses_counter, pair, pair, {pair.ticks, pair.ns, UNIT_SCALE}};
}

/* The clocks diverge when the machine suspends or a VM migrates. Slewing explains at most 500 ppm.
 */
static bool have_clocks_diverged(const zoe_calibration *calibration, zoe_clock_pair pair) {
    double error_ns =
        (double)zoe_timebase_convert_ticks(&calibration->timebase, pair.ticks) - (double)pair.ns;
    double tolerance_ns = 1e5 + 1e-3 * ((double)pair.ns - (double)calibration->timebase.ns);
    return calibration->rate_is_known && (error_ns > tolerance_ns || -error_ns > tolerance_ns);
}

void zoe_calibration_add(zoe_calibration *calibration, zoe_clock_pair pair) {
    if (calibration->uses_counter) {
        if (have_clocks_diverged(calibration, pair)) {
            calibration->older = calibration->newer = pair;
        }
        double baseline_ns = (double)pair.ns - (double)calibration->older.ns;
        double scale =
            baseline_ns / (double)ZOE_MAX(pair.ticks - calibration->older.ticks, 1) * UNIT_SCALE;
        bool is_reliable = baseline_ns >= MIN_BASELINE_NS;
        if ((is_reliable || !calibration->rate_is_known) && scale <= (double)MAX_SCALE &&
            scale >= (double)(uint64_t)MIN_SCALE) {
            calibration->timebase.tick_scale = (uint64_t)scale;
            calibration->rate_is_known = is_reliable;
        }
        if ((double)pair.ns - (double)calibration->newer.ns >= ZOE_NS_PER_S) {
            calibration->older = calibration->newer;
            calibration->newer = pair;
        }
    }
    calibration->timebase.ticks = pair.ticks;
    calibration->timebase.ns = pair.ns;
}
