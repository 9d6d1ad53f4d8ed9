/* The options of a run, from the caller, the environment and the defaults. */
#ifndef ZOE_CORE_DRAIN_SETTINGS_H
#define ZOE_CORE_DRAIN_SETTINGS_H

#include <zoe/zoe.h>

typedef struct zoe_settings {
    zoe_options options; /* its strings point into `texts`, and its paths are absolute */
    size_t text_bytes;
    char texts[16384];
} zoe_settings;

/* `options` may be nullptr. An invalid value is logged and replaced by its default. It does not
 * allocate, since the first event may come in a signal handler. */
zoe_status zoe_settings_read(zoe_settings *settings, const zoe_options *options);
/* Makes the paths in the variables absolute, so that they mean the same after chdir, and to the
 * process's descendants. */
void zoe_settings_make_variables_absolute(void);

#endif
