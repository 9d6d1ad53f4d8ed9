#include "options.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

constexpr uint64_t HEADLESS_FRAMES = 600;
constexpr uint32_t MAX_SIDE = 8192;

static const char usage[] =
    "Usage: %s [OPTION...]\n"
    "A small game loop to profile, with a hitch every 150 frames.\n\n"
    "  --frames N    stop after N frames\n"
    "  --headless    render off screen, with no display; 600 frames by default\n"
    "  --size WxH    in pixels; 1280x720 by default\n\n"
    "Keys: O changes the overlay, S saves the last few seconds as a capture, Escape quits.\n";

void sample_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(1);
}

/* Parses a number from 1 to `limit`, followed by `terminator`, and advances `*text` past both. */
static uint32_t parse_number(char **text, char terminator, uint32_t limit, const char *expected) {
    long long number = strtoll(*text, text, 10);
    if (number < 1 || number > limit || *(*text)++ != terminator) {
        fprintf(stderr, "%s, from 1 to %u, not '%s'.\n", expected, limit, optarg);
        exit(2);
    }
    return (uint32_t)number;
}

sample_options sample_parse_options(int argc, char **argv) {
    static const struct option long_options[] = {{"frames", required_argument, nullptr, 'f'},
                                                 {"headless", no_argument, nullptr, 'o'},
                                                 {"size", required_argument, nullptr, 's'},
                                                 {"help", no_argument, nullptr, 'h'},
                                                 {0}};
    sample_options options = {.width = 1280, .height = 720};
    for (int option; (option = getopt_long(argc, argv, "h", long_options, nullptr)) != -1;) {
        char *text = optarg;
        if (option == 'f') {
            options.frames = parse_number(&text, '\0', UINT32_MAX, "--frames takes a count");
        } else if (option == 's') {
            options.width = parse_number(&text, 'x', MAX_SIDE, "--size takes WxH");
            options.height = parse_number(&text, '\0', MAX_SIDE, "--size takes WxH");
        } else if (option == 'o') {
            options.headless = true;
        } else {
            fprintf(option == 'h' ? stdout : stderr, usage, argv[0]);
            exit(option == 'h' ? 0 : 2);
        }
    }
    if (optind < argc) {
        fprintf(stderr, "Unexpected argument '%s'. Try --help.\n", argv[optind]);
        exit(2);
    }
    if (!options.frames) {
        options.frames = options.headless ? HEADLESS_FRAMES : UINT64_MAX;
    }
    return options;
}
