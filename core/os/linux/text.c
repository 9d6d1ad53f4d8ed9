#include "core/os/text.h"

#include <fnmatch.h>
#include <iconv.h>
#include <locale.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <wchar.h>

#include "core/os/error_state.h"

bool zoe_os_match_glob(const char *pattern, const char *text) {
    return fnmatch(pattern, text, 0) == 0;
}

bool zoe_os_equals_ignoring_case(const char *left, const char *right) {
    return strcasecmp(left, right) == 0;
}

bool zoe_os_contains_ignoring_case(const char *text, const char *substring) {
    return strcasestr(text, substring);
}

int zoe_os_compare_naturally(const char *left, const char *right) {
    return strverscmp(left, right);
}

char *zoe_os_format_new_string(const char *format, va_list arguments) {
    char *text;
    return vasprintf(&text, format, arguments) < 0 ? nullptr : text;
}

bool zoe_os_parse_number(const char *text, double *number) {
    char *end = nullptr;
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (c_locale) {
        *number = strtod_l(text, &end, c_locale);
        freelocale(c_locale);
    }
    return end && end != text && !*end;
}

void zoe_os_convert_wide_to_utf8(const wchar_t *wide, char *text, size_t size) {
    ZOE_PRESERVE_LAST_ERROR();
    iconv_t converter = iconv_open("UTF-8", "WCHAR_T");
    if ((intptr_t)converter != -1) {
        char *input = (char *)wide;
        size_t input_size = wide ? wcslen(wide) * sizeof *wide : 0;
        iconv(converter, &input, &input_size, &text, &(size_t){size - 1});
        iconv_close(converter);
    }
    *text = '\0';
}
