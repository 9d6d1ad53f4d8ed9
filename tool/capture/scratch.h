/* Anonymous temporary files, which leave nothing behind however zoe exits. Any thread may call
 * these. */
#ifndef ZOE_CAPTURE_SCRATCH_H
#define ZOE_CAPTURE_SCRATCH_H

#include "core/os/file_access.h"

/* TMPDIR, or else /var/tmp, since /tmp is often in memory. */
const char *zoe_scratch_get_directory(void);
/* A read-write file, which the caller closes. On failure, ZOE_NO_HANDLE and the last error. */
[[nodiscard]] zoe_handle zoe_scratch_create(void);

#endif
