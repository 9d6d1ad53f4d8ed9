/* Without libFuzzer: runs a fuzzer on its seeds, and on the findings in the directory that the last
 * argument names. */
#include <glob.h>

#include "tests/fuzz/fuzz.h"

static const char *findings_directory;

void fuzz_add_seed(zoe_buffer *seed) {
    LLVMFuzzerTestOneInput(seed->items, seed->count);
    zoe_array_free(seed);
}

static void test_seeds([[maybe_unused]] void **state) {
    fuzz_make_seeds();
}

static void test_findings([[maybe_unused]] void **state) {
    char pattern[4096];
    glob_t found = {0};
    snprintf(pattern, sizeof pattern, "%s/*", findings_directory);
    glob(pattern, 0, nullptr, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        size_t size;
        char *input = zoe_test_read_file(found.gl_pathv[i], &size);
        print_message("%s\n", found.gl_pathv[i]);
        LLVMFuzzerTestOneInput((const uint8_t *)input, size);
        free(input);
    }
    globfree(&found);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_seeds),
                                       cmocka_unit_test(test_findings)};
    findings_directory = argv[argc - 1];
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
