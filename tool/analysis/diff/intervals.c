#include "tool/analysis/diff/intervals.h"

#include <math.h>

#include "core/base/array.h"
#include "core/os/assert.h"

constexpr double PI = 3.14159265358979323846;

/* More harmonics would miss noise that outlasts a batch, and fewer would widen every interval. */
constexpr int MAX_HARMONICS = 7;
constexpr int MIN_HARMONICS = 3;

/* The probability that |t| is at most sqrt(degrees_of_freedom) * tan(angle), which is a finite
 * series. */
static double get_student_t_probability(double angle, unsigned degrees_of_freedom) {
    double cosine = cos(angle);
    double term = degrees_of_freedom % 2 ? cosine : 1;
    double sum = 0;
    for (unsigned power = degrees_of_freedom % 2; power + 2 <= degrees_of_freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return degrees_of_freedom % 2 ? (angle + sin(angle) * sum) / (PI / 2) : sin(angle) * sum;
}

double zoe_get_student_t_quantile(double alpha, unsigned degrees_of_freedom) {
    double low = 0;
    double high = PI / 2;
    for (int step = 0; step < 32; step++) {
        double middle = (low + high) / 2;
        *(get_student_t_probability(middle, degrees_of_freedom) < 1 - alpha ? &low : &high) =
            middle;
    }
    return sqrt(degrees_of_freedom) * tan(low);
}

void zoe_series_add_batch(zoe_series *series, const zoe_batch_design *design, unsigned side,
                          size_t batch, double value) {
    ZOE_ASSERT(batch < design->batch_count && batch < ZOE_MAX_BATCHES);
    series->differences[batch] +=
        (float)((side == ZOE_AFTER ? value : -value) / (double)design->runs[side]);
}

void zoe_series_add_run(zoe_series *series, unsigned side, double value) {
    series->sums[side] += value;
    series->squares[side] += value * value;
}

double zoe_series_get_mean(const zoe_series *series, const zoe_batch_design *design,
                           unsigned side) {
    return series->sums[side] / (double)design->runs[side];
}

/* The mean is the zero-frequency term of the series, so its variance is estimated from the lowest
 * cosine harmonics. Each is one degree of freedom, whatever the autocorrelation. */
double zoe_get_margin_of_batches(const float *values, size_t count, double alpha) {
    size_t harmonic_count =
        ZOE_MIN(count - 1, ZOE_MAX(MIN_HARMONICS, ZOE_MIN(count * 2 / 5, MAX_HARMONICS)));
    double power = 0;
    for (size_t harmonic = 1; harmonic <= harmonic_count; harmonic++) {
        double angle = PI * (double)harmonic / (double)count;
        /* Chebyshev's recurrence, which avoids a cosine for each value. */
        double factor = 2 * cos(angle);
        double weight = cos(angle / 2);
        double previous = weight;
        double sum = 0;
        for (size_t i = 0; i < count; i++) {
            double next = factor * weight - previous;
            sum += weight * (values[i] - values[0]);
            previous = weight;
            weight = next;
        }
        power += 2 * sum * sum / (double)(count * count);
    }
    return power > 0 ? zoe_get_student_t_quantile(alpha, (unsigned)harmonic_count) *
                           sqrt(power / (double)harmonic_count)
                     : 0;
}

double zoe_get_margin_between_runs(const zoe_series *series, const zoe_batch_design *design,
                                   double alpha) {
    size_t degrees_of_freedom = design->runs[ZOE_BEFORE] + design->runs[ZOE_AFTER] - 2;
    if (!degrees_of_freedom) {
        return 0;
    }
    double squares = 0;
    double weight = 0;
    for (unsigned side = 0; side < ZOE_SIDES; side++) {
        squares +=
            series->squares[side] - series->sums[side] * zoe_series_get_mean(series, design, side);
        weight += 1 / (double)design->runs[side];
    }
    return zoe_get_student_t_quantile(alpha, (unsigned)degrees_of_freedom) *
           sqrt(fmax(squares, 0) / (double)degrees_of_freedom * weight);
}

double zoe_series_get_margin(const zoe_series *series, const zoe_batch_design *design,
                             double alpha) {
    return fmax(zoe_get_margin_of_batches(series->differences, design->batch_count, alpha),
                zoe_get_margin_between_runs(series, design, alpha));
}
