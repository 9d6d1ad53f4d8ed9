#include "tool/record/linux/sensors.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "core/os/file.h"

static constexpr int MAX_GPUS = 16;
#define CELSIUS "°C"

/* Adds the files that match `pattern`, if any, to the sensor named `sensor.name`. */
static void add_sensor(zoe_sensors *sensors, zoe_sensor sensor, const char *directory,
                       const char *pattern) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, pattern);
    for (size_t i = 0; i < sensors->count; i++) {
        if (strcmp(sensors->items[i].name, sensor.name) == 0) {
            glob(path, GLOB_APPEND, nullptr, &sensors->items[i].files);
            return;
        }
    }
    if (glob(path, 0, nullptr, &sensor.files) != 0 || !zoe_array_push(sensors, sensor)) {
        globfree(&sensor.files);
    }
}

static void find_cpu_temperature(zoe_sensors *sensors, const char *sysfs) {
    static const char *const drivers[] = {"coretemp\n", "k10temp\n", "zenpower\n", "cpu_thermal\n"};
    char pattern[PATH_MAX], name[32];
    snprintf(pattern, sizeof pattern, "%s/class/hwmon/*/name", sysfs);
    glob_t names = {0};
    glob(pattern, 0, nullptr, &names);
    for (size_t i = 0; i < names.gl_pathc; i++) {
        zoe_os_read_text(names.gl_pathv[i], name, sizeof name);
        *strrchr(names.gl_pathv[i], '/') = '\0';
        for (size_t j = 0; j < ZOE_COUNT_OF(drivers); j++) {
            if (strcmp(name, drivers[j]) == 0) {
                add_sensor(sensors, (zoe_sensor){"CPU temperature", CELSIUS, 1e-3},
                           names.gl_pathv[i], "temp1_input");
            }
        }
    }
    globfree(&names);
}

static void find_gpu(zoe_sensors *sensors, const char *sysfs, int card) {
    static const struct {
        const char *quantity, *unit;
        double scale;
        const char *pattern;
    } sources[] = {
        {"clock", "MHz", 1e-6, "device/hwmon/*/freq1_input"},   /* amdgpu */
        {"clock", "MHz", 1, "gt_act_freq_mhz"},                 /* i915 */
        {"clock", "MHz", 1, "device/tile0/gt0/freq0/act_freq"}, /* xe */
        {"clock", "MHz", 1e-6, "device/devfreq/*/cur_freq"},    /* phones and boards */
        {"temperature", CELSIUS, 1e-3, "device/hwmon/*/temp1_input"},
    };
    char directory[200];
    snprintf(directory, sizeof directory, "%s/class/drm/card%d", sysfs, card);
    for (size_t i = 0; i < ZOE_COUNT_OF(sources); i++) {
        zoe_sensor sensor = {.unit = sources[i].unit, .scale = sources[i].scale};
        snprintf(sensor.name, sizeof sensor.name, "GPU %d %s", card, sources[i].quantity);
        snprintf(sensor.power_state, sizeof sensor.power_state, "%s/device/power/runtime_status",
                 directory);
        add_sensor(sensors, sensor, directory, sources[i].pattern);
    }
}

void zoe_sensors_find(zoe_sensors *sensors, const char *sysfs) {
    add_sensor(sensors, (zoe_sensor){"CPU clock", "MHz", 1e-3}, sysfs,
               "devices/system/cpu/cpufreq/policy*/scaling_cur_freq");
    find_cpu_temperature(sensors, sysfs);
    for (int card = 0; card < MAX_GPUS; card++) {
        find_gpu(sensors, sysfs, card);
    }
}

void zoe_sensors_free(zoe_sensors *sensors) {
    for (size_t i = 0; i < sensors->count; i++) {
        globfree(&sensors->items[i].files);
    }
    zoe_array_free(sensors);
}

bool zoe_sensor_read(const zoe_sensor *sensor, double *value) {
    char text[32];
    /* Reading the sensors of a suspended GPU can wake it. */
    zoe_os_read_text(sensor->power_state, text, sizeof text);
    if (strcmp(text, "suspended\n") == 0) {
        return false;
    }
    bool found = false;
    for (size_t i = 0; i < sensor->files.gl_pathc; i++) {
        zoe_os_read_text(sensor->files.gl_pathv[i], text, sizeof text);
        char *end;
        double sample = (double)strtoll(text, &end, 10) * sensor->scale;
        if (end != text && (!found || sample > *value)) {
            *value = sample;
            found = true;
        }
    }
    return found;
}
