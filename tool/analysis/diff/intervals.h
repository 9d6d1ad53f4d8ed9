/* Confidence intervals for autocorrelated series.
 *
 * Each run is split into the same number of batches, long enough to be nearly independent. Batches
 * with the same index are paired, which cancels load changes that both sides share. */
#ifndef ZOE_TOOL_ANALYSIS_DIFF_INTERVALS_H
#define ZOE_TOOL_ANALYSIS_DIFF_INTERVALS_H

#include <stddef.h>
#include <stdint.h>

#define ZOE_MAX_BATCHES 20

enum {
    ZOE_BEFORE,
    ZOE_AFTER,
    ZOE_SIDES
};

/* One quantity on both sides. A zeroed one is empty, and what is never added counts as 0. */
typedef struct zoe_series {
    float differences[ZOE_MAX_BATCHES]; /* after minus before, each a mean over its side's runs */
    double sums[ZOE_SIDES];             /* of the values of whole runs */
    double squares[ZOE_SIDES];
} zoe_series;

typedef struct zoe_batch_design {
    size_t batch_count; /* at least 2 */
    size_t runs[ZOE_SIDES];
} zoe_batch_design;

void zoe_series_add_batch(zoe_series *series, const zoe_batch_design *design, unsigned side,
                          size_t batch, double value);
void zoe_series_add_run(zoe_series *series, unsigned side, double value);
double zoe_series_get_mean(const zoe_series *series, const zoe_batch_design *design, unsigned side);

/* The half-width of the 1 - `alpha` confidence interval for the difference of the sides' means: the
 * larger of the margins from the batches and from the runs. */
double zoe_series_get_margin(const zoe_series *series, const zoe_batch_design *design,
                             double alpha);
/* The margin from the variance between runs; 0 with one run on each side. */
double zoe_get_margin_between_runs(const zoe_series *series, const zoe_batch_design *design,
                                   double alpha);
/* The margin for the mean of `count` batch `values`. */
double zoe_get_margin_of_batches(const float *values, size_t count, double alpha);

/* The two-sided critical value of Student's t at significance level `alpha`. */
double zoe_get_student_t_quantile(double alpha, unsigned degrees_of_freedom);

#endif
