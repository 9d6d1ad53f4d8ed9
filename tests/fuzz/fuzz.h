/* Helpers for the fuzzers. A failed assertion is a finding, as is any report of a sanitizer.
 *
 * Random mutations would never pass a checksum, so inputs hold uncompressed bytes, which the
 * harness compresses and checksums. An input is a sequence of fragments: a separator, a tag and
 * bytes.
 * Four tags describe chunks: C begins a chunk (type, stream and two bytes of sequence), S is one of
 * its sections, R is raw bytes, and M is operations for an encoder. */
#ifndef ZOE_TESTS_FUZZ_FUZZ_H
#define ZOE_TESTS_FUZZ_FUZZ_H

#include <stdio.h>

#include "core/os/handle.h"
#include "tests/support/support.h"

/* Each fuzzer defines these two. The second calls fuzz_add_seed for each of its seeds. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
void fuzz_make_seeds(void);

/* Frees the contents of `seed`. */
void fuzz_add_seed(zoe_buffer *seed);

void fuzz_put_fragment(zoe_buffer *input, char tag, zoe_slice bytes);
/* Removes the first fragment from `input`. Returns false if there is none. */
bool fuzz_read_fragment(zoe_slice *input, char *tag, zoe_slice *bytes);

/* Convert chunks to fragments, and back. */
void fuzz_put_chunks(zoe_buffer *input, zoe_slice chunks);
void fuzz_put_capture(zoe_buffer *input, const char *path);
void fuzz_encode_chunks(zoe_slice input, zoe_buffer *chunks);

/* Returns a handle to a new in-memory file that contains `bytes`. */
zoe_handle fuzz_create_file(zoe_slice bytes);
/* Returns nullptr if the reader rejects the file. */
zoe_capture *fuzz_open_handle(zoe_handle handle, zoe_capture_mode mode);
/* Opens the chunks of `input` as a capture. Returns nullptr if the reader rejects them. */
zoe_capture *fuzz_open_capture(zoe_slice input);
/* Asserts that the capture in `handle`, which Zoetrope wrote, reads back without damage. */
void fuzz_assert_intact(zoe_handle handle);
/* Returns a shared stream that discards its output. */
FILE *fuzz_open_null_stream(void);

/* operations.c. Appends a seed capture, optionally followed by random encoder operations. */
void fuzz_put_game(zoe_buffer *input, uint64_t seed, bool with_operations);
void fuzz_replay_operations(zoe_slice operations, zoe_buffer *chunks);
/* Returns a power of two at which some limit lies, or that value plus or minus 1. */
uint64_t fuzz_get_boundary_value(unsigned selector);

/* traces.c */
void fuzz_import(zoe_slice trace);

#endif
