/* A Vulkan driver that only counts calls, enough for one overlay at a time. */
#ifndef ZOE_TESTS_GPU_OVERLAY_NULL_DRIVER_H
#define ZOE_TESTS_GPU_OVERLAY_NULL_DRIVER_H

#include <zoe/overlay_vulkan.h>

typedef struct null_driver_state {
    unsigned draw_count;
    unsigned other_call_count; /* of functions that record no command */
    bool is_out_of_memory;     /* set it to make allocation fail */
} null_driver_state;

extern null_driver_state null_driver;

zoe_vk_overlay *null_driver_create_overlay(void);

#endif
