/* Text functions that ISO C lacks. Any thread may call these. */
#ifndef ZOE_CORE_OS_TEXT_H
#define ZOE_CORE_OS_TEXT_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <zoe/detail/api.h>

/* Whether all of `text` matches `pattern`, which may contain `*`, `?` and `[...]`. */
bool zoe_os_match_glob(const char *pattern, const char *text);
bool zoe_os_equals_ignoring_case(const char *left, const char *right);
bool zoe_os_contains_ignoring_case(const char *text, const char *substring);
/* As strcmp, but numbers compare by value: "worker 9" precedes "worker 10". */
int zoe_os_compare_naturally(const char *left, const char *right);

/* Formats as vprintf does, into a string that the caller passes to free. nullptr on failure. */
[[nodiscard]] ZOE_PRINTF(1, 0) char *zoe_os_format_new_string(const char *format,
                                                              va_list arguments);
/* Parses all of `text` as strtod does in the C locale, whatever the host's is. */
[[nodiscard]] bool zoe_os_parse_number(const char *text, double *number);

/* Writes `wide`, which may be nullptr, as NUL-terminated UTF-8, whatever the locale. It stops at
 * `size` bytes or at an invalid code point, and preserves the last error. */
void zoe_os_convert_wide_to_utf8(const wchar_t *wide, char *text, size_t size);

#endif
