/* Base64 (RFC 4648), for bytes in JSON or HTML. Any thread may call these. */
#ifndef ZOE_CORE_OS_BASE64_H
#define ZOE_CORE_OS_BASE64_H

#include "core/base/bytes.h"

void zoe_put_base64(zoe_buffer *out, zoe_slice bytes);
/* Decodes `text`, skipping white space. It appends nothing if `text` is not padded base64. */
void zoe_put_decoded_base64(zoe_buffer *out, zoe_slice text);

#endif
