/* Base64, UTF-8 validation, display widths and case-insensitive search. */
#include "core/base/array.h"
#include "core/os/base64.h"
#include "core/os/text.h"
#include "tests/support/support.h"
#include "tool/text/escape.h"

#define REPLACEMENT "\ufffd"

static void assert_converts(void (*convert)(zoe_buffer *, zoe_slice), const char *input,
                            const char *expected) {
    zoe_buffer out = {0};
    convert(&out, zoe_slice_from_text(input, SIZE_MAX));
    zoe_put_bytes(&out, zoe_slice_from_text("", 1));
    assert_false(out.failed);
    assert_string_equal((const char *)out.items, expected);
    zoe_array_free(&out);
}

static void base64_matches_the_rfc_4648_vectors([[maybe_unused]] void **state) {
    static const char *const cases[][2] = {
        {"", ""},
        {"f", "Zg=="},
        {"fo", "Zm8="},
        {"foo", "Zm9v"},
        {"foob", "Zm9vYg=="},
        {"fooba", "Zm9vYmE="},
        {"foobar", "Zm9vYmFy"},
        {"\xfb\xff\xfe", "+//+"},
    };
    for (size_t i = 0; i < ZOE_COUNT_OF(cases); i++) {
        assert_converts(zoe_put_base64, cases[i][0], cases[i][1]);
        assert_converts(zoe_put_decoded_base64, cases[i][1], cases[i][0]);
    }
    assert_converts(zoe_put_decoded_base64, " Zm9v\r\nYg= =\n", "foob");
}

static void invalid_base64_appends_nothing([[maybe_unused]] void **state) {
    static const char *const cases[] = {
        "Zg", "Zg=", "Zh==", "Zm9vA===", "Zm9v=", "Zg==Zg==", "Zm9v!"};
    for (size_t i = 0; i < ZOE_COUNT_OF(cases); i++) {
        assert_converts(zoe_put_decoded_base64, cases[i], "");
    }
}

static void each_invalid_utf8_byte_is_replaced([[maybe_unused]] void **state) {
    static const char valid[] = "a\xc2\x80\u0800\ud7ff\ue000\U00010000\U0010ffff";
    assert_converts(zoe_put_valid_utf8, valid, valid);
    static const char *const cases[][2] = {
        {"\x80", REPLACEMENT},
        {"\xc3z", REPLACEMENT "z"},
        {"\xe2\x82", REPLACEMENT REPLACEMENT},
        {"\xc1\xbf", REPLACEMENT REPLACEMENT},
        {"\xe0\x9f\xbf", REPLACEMENT REPLACEMENT REPLACEMENT},
        {"\xed\xa0\x80", REPLACEMENT REPLACEMENT REPLACEMENT},
        {"\xf0\x8f\xbf\xbf", REPLACEMENT REPLACEMENT REPLACEMENT REPLACEMENT},
        {"\xf4\x90\x80\x80", REPLACEMENT REPLACEMENT REPLACEMENT REPLACEMENT},
        {"\xf8\x90\x80\x80", REPLACEMENT REPLACEMENT REPLACEMENT REPLACEMENT},
    };
    for (size_t i = 0; i < ZOE_COUNT_OF(cases); i++) {
        assert_converts(zoe_put_valid_utf8, cases[i][0], cases[i][1]);
    }
}

static void printable_width_counts_terminal_columns([[maybe_unused]] void **state) {
    static const struct {
        const char *text;
        size_t width;
    } cases[] = {{"µs", 2}, {"日本", 4}, {"e\u0301", 1}, {"\n", 2}, {"\xe9", 4}, {"\u2028", 6}};
    for (size_t i = 0; i < ZOE_COUNT_OF(cases); i++) {
        zoe_slice text = zoe_slice_from_text(cases[i].text, SIZE_MAX);
        assert_int_equal(zoe_get_printable_width(text), cases[i].width);
    }
}

static void substring_search_ignores_ascii_case([[maybe_unused]] void **state) {
    assert_true(zoe_os_contains_ignoring_case("", ""));
    assert_true(zoe_os_contains_ignoring_case("Load_Chunk", "lOAD"));
    assert_true(zoe_os_contains_ignoring_case("aaAB", "aab"));
    assert_false(zoe_os_contains_ignoring_case("load", "loads"));
    assert_false(zoe_os_contains_ignoring_case("[", "{"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(base64_matches_the_rfc_4648_vectors),
        cmocka_unit_test(invalid_base64_appends_nothing),
        cmocka_unit_test(each_invalid_utf8_byte_is_replaced),
        cmocka_unit_test(printable_width_counts_terminal_columns),
        cmocka_unit_test(substring_search_ignores_ascii_case),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
