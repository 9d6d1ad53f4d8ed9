/* Escapes users' text for output: names and messages may contain any bytes. Any thread may call
 * these. */
#ifndef ZOE_TOOL_TEXT_ESCAPE_H
#define ZOE_TOOL_TEXT_ESCAPE_H

#include <stdio.h>

#include "core/base/bytes.h"

/* Appends `text`, with U+FFFD for each byte that is not valid UTF-8. */
void zoe_put_valid_utf8(zoe_buffer *out, zoe_slice text);
/* A lossless variant: an invalid byte becomes the private-use character U+10FF00 plus its value, as
 * does each byte of a character in that range. zoe_put_decoded_reversible_utf8 is the inverse. */
void zoe_put_reversible_utf8(zoe_buffer *out, zoe_slice text);
void zoe_put_decoded_reversible_utf8(zoe_buffer *out, zoe_slice text);

/* Appends `text` as one line that a terminal does not interpret, and returns its width in columns.
 * Control characters, bidirectional controls and invalid bytes are escaped: \n, \x1b, \u202e. Text
 * wider than `max_columns` (SIZE_MAX for no limit) is truncated with an ellipsis. */
size_t zoe_put_printable(zoe_buffer *out, zoe_slice text, size_t max_columns);
/* The width, in columns, of the output of zoe_put_printable. */
size_t zoe_get_printable_width(zoe_slice text);

/* As zoe_put_printable, and also escapes Markdown and HTML syntax. */
void zoe_put_markdown(zoe_buffer *out, zoe_slice text);

#endif
