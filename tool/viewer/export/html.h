/* Writes the page as one HTML document, with its script and styles inline. Any thread may call
 * these. */
#ifndef ZOE_TOOL_VIEWER_EXPORT_HTML_H
#define ZOE_TOOL_VIEWER_EXPORT_HTML_H

#include <stdio.h>

#define ZOE_SECRET_SIZE 33

/* Writes 128 random bits in hexadecimal. Failure sets the last error. */
[[nodiscard]] bool zoe_generate_secret(char secret[ZOE_SECRET_SIZE]);

/* An export's responses go between these two calls. The page's Content Security Policy allows an
 * export no requests, and otherwise only same-origin ones. Failure sets the last error. */
[[nodiscard]] bool zoe_html_write_begin(FILE *file, bool is_export, char nonce[ZOE_SECRET_SIZE]);
void zoe_html_write_end(FILE *file, const char *nonce);

#endif
