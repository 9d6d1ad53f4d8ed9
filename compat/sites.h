#ifndef ZOE_COMPAT_SITES_H
#define ZOE_COMPAT_SITES_H

#include <tracy/TracyC.h>

zoe_site zoe_tracy_create_site(const zoe_tracy_location *location, zoe_wait wait);
/* A cached zoe_tracy_create_site with ZOE_WAIT_NONE. `location` may be nullptr. */
zoe_site zoe_tracy_get_site(const zoe_tracy_location *location);

#endif
