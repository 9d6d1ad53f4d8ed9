#ifndef ZOE_OVERLAY_SETTINGS_H
#define ZOE_OVERLAY_SETTINGS_H

#include <zoe/overlay.h>

/* Returns `*settings` with a default for each value that is zero or out of range. `settings` may be
 * nullptr. */
zoe_overlay_settings zoe_overlay_resolve_settings(const zoe_overlay_settings *settings);

#endif
