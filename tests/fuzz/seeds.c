/* Under libFuzzer: writes the seeds into the directory FUZZ_CORPUS, and adds a custom mutator. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

void fuzz_add_seed(zoe_buffer *seed) {
    static unsigned count;
    const char *directory = getenv("FUZZ_CORPUS");
    char path[4096];
    if (directory) {
        snprintf(path, sizeof path, "%s/seed-%u", directory, count++);
        zoe_test_write_file(path, seed->items, seed->count);
    }
    zoe_array_free(seed);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer declares it */
int LLVMFuzzerInitialize([[maybe_unused]] int *argc, [[maybe_unused]] char ***argv) {
    setenv("CMOCKA_TEST_ABORT", "1", true);
    fuzz_make_seeds();
    return 0;
}

/* Single-byte mutations seldom produce a boundary value, so half of all mutations replace a varint
 * or a decimal number with one. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    uint64_t random = seed;
    char number[32];
    if (size == 0 || size + sizeof number > max_size || zoe_test_generate_random(&random, 2)) {
        return LLVMFuzzerMutate(data, size, max_size);
    }
    size_t start = zoe_test_generate_random(&random, size);
    uint64_t value = fuzz_get_boundary_value((unsigned)zoe_test_generate_random(&random, 256));
    bool is_text = data[0] < 0x80;
    while (is_text && start + 1 < size && !isdigit(data[start])) {
        start++;
    }
    size_t end = start + 1;
    size_t length;
    if (is_text || (isdigit(data[start]) && start > 0 && data[start - 1] == '=')) {
        while (end < size && isdigit(data[end])) {
            end++;
        }
        /* Times in JSON are microseconds. */
        int64_t scaled = (int64_t)(seed % 3 ? value : value / 1000);
        length = (size_t)snprintf(number, sizeof number, "%s%" PRId64, seed % 5 ? "" : "-", scaled);
    } else {
        while (end < size && data[end - 1] >= 0x80) {
            end++;
        }
        length = (size_t)((char *)zoe_store_varint((uint8_t *)number, value) - number);
    }
    memmove(data + start + length, data + end, size - end);
    memcpy(data + start, number, length);
    return size - (end - start) + length;
}
