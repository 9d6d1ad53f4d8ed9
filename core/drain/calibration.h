/* Keeps the CPU's counter mapped to the system's clock. */
#ifndef ZOE_DRAIN_CALIBRATION_H
#define ZOE_DRAIN_CALIBRATION_H

#include "core/encoder/encoder.h"
#include "core/queue/queue.h"

typedef struct zoe_calibration {
    bool uses_counter;
    zoe_clock_pair older, newer; /* the rate is measured from `older`, 1 to 2 s ago */
    zoe_timebase timebase;       /* anchored at the latest pair */
    bool rate_is_known;
} zoe_calibration;

zoe_clock_pair zoe_read_clock_pair(bool uses_counter);

void zoe_calibration_start(zoe_calibration *calibration, bool uses_counter, zoe_clock_pair pair);
void zoe_calibration_add(zoe_calibration *calibration, zoe_clock_pair pair);

#endif
