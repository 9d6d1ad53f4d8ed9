/* The clocks and temperatures of the CPU and the GPUs, where sysfs has them. */
#ifndef ZOE_TOOL_RECORD_LINUX_SENSORS_H
#define ZOE_TOOL_RECORD_LINUX_SENSORS_H

#include <glob.h>

#include "core/base/array.h"

typedef struct zoe_sensor {
    char name[32];
    const char *unit;
    double scale;
    glob_t files;
    char power_state[256]; /* the path of a GPU's runtime_status, or empty */
} zoe_sensor;

typedef ZOE_ARRAY(zoe_sensor) zoe_sensors;

/* `sysfs` is the mount point, normally "/sys". */
void zoe_sensors_find(zoe_sensors *sensors, const char *sysfs);
void zoe_sensors_free(zoe_sensors *sensors);
/* In the sensor's unit: the highest of all cores or packages. False if it has no value now. */
bool zoe_sensor_read(const zoe_sensor *sensor, double *value);

#endif
