#include "core/os/terminal.h"

#include <locale.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "core/os/thread.h"

static locale_t utf8_locale;

bool zoe_os_is_terminal(FILE *stream) {
    return isatty(fileno(stream));
}

size_t zoe_os_get_terminal_width(FILE *stream) {
    struct winsize size;
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

static void load_utf8_locale(void) {
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* Returns the calling thread's previous locale. */
static locale_t use_utf8_locale(void) {
    static zoe_once once;
    zoe_os_run_once(&once, load_utf8_locale);
    return uselocale(utf8_locale);
}

size_t zoe_os_decode_utf8(const uint8_t *bytes, size_t size, uint32_t *code_point) {
    locale_t previous = use_utf8_locale();
    wchar_t wide = 0;
    size_t length = mbrtowc(&wide, (const char *)bytes, size, &(mbstate_t){0});
    uselocale(previous);
    *code_point = (uint32_t)wide;
    return length <= size && *code_point <= 0x10ffff ? length : 0;
}

int zoe_os_get_display_width(uint32_t code_point) {
    if (code_point < 0x80) {
        return code_point >= ' ' && code_point < 0x7f ? 1 : -1;
    }
    locale_t previous = use_utf8_locale();
    int width = wcwidth((wchar_t)code_point);
    uselocale(previous);
    return width;
}
