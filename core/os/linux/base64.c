/* A caller links libresolv. */
#include "core/os/base64.h"

#include <resolv.h>
#include <stdlib.h>
#include <string.h>

void zoe_put_base64(zoe_buffer *out, zoe_slice bytes) {
    size_t size = (bytes.size + 2) / 3 * 4;
    char *text = (char *)zoe_buffer_reserve(out, size + 1);
    if (text && b64_ntop(bytes.data, bytes.size, text, size + 1) >= 0) {
        out->count += size;
    }
}

void zoe_put_decoded_base64(zoe_buffer *out, zoe_slice text) {
    char *string = strndup((const char *)text.data, text.size);
    uint8_t *bytes = string ? zoe_buffer_reserve(out, text.size) : nullptr;
    int size = bytes ? b64_pton(string, bytes, text.size) : 0;
    out->count += size > 0 ? (size_t)size : 0;
    out->failed |= !bytes;
    free(string);
}
