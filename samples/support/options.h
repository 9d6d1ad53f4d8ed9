/* The command line that the samples share. */
#ifndef SAMPLE_OPTIONS_H
#define SAMPLE_OPTIONS_H

#include <stdint.h>

typedef struct sample_options {
    uint64_t frames; /* UINT64_MAX: until the window closes */
    uint32_t width;
    uint32_t height;
    bool headless;
} sample_options;

/* Exits after --help or an invalid option. */
sample_options sample_parse_options(int argc, char **argv);

/* Prints the message and exits with 1. */
[[noreturn, gnu::format(printf, 1, 2)]] void sample_fail(const char *format, ...);

#endif
