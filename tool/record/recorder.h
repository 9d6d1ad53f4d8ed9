/* The entry points of `zoe record`, which each system's directory implements. */
#ifndef ZOE_TOOL_RECORD_RECORDER_H
#define ZOE_TOOL_RECORD_RECORDER_H

#include <stdint.h>

typedef struct zoe_recorder_options {
    const char *output;
    bool force;
    bool quiet;
    bool no_counters;
    bool terminate;
    bool wait_all;
    int64_t duration_ns; /* 0 for no limit */
    int64_t timeout_ns;  /* 0 for the default */
    int64_t interval_ns;
} zoe_recorder_options;

/* For the main thread, once per process. Each logs its errors and returns zoe's exit status. */
int zoe_record_command(const zoe_recorder_options *options, char **command);
int zoe_record_pid(const zoe_recorder_options *options, uint32_t process_id);
int zoe_record_address(const zoe_recorder_options *options, const char *address, const char *token);

#endif
