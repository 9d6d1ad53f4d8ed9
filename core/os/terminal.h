/* Terminals, and the width of the characters they display. Any thread may call these. */
#ifndef ZOE_CORE_OS_TERMINAL_H
#define ZOE_CORE_OS_TERMINAL_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

bool zoe_os_is_terminal(FILE *stream);
/* In columns. 0 if `stream` is not a terminal, or has no known width. */
size_t zoe_os_get_terminal_width(FILE *stream);

/* Decodes the first character of `size` bytes of UTF-8, in any locale. Returns its length in bytes,
 * or 0 if it is invalid or incomplete. The first byte must not be NUL. */
size_t zoe_os_decode_utf8(const uint8_t *bytes, size_t size, uint32_t *code_point);
/* The columns that a Unicode code point occupies, in any locale: 0, 1 or 2, or -1 if it is not
 * printable. */
int zoe_os_get_display_width(uint32_t code_point);

#endif
