/* A seeded capture with every kind of event, and a comparison of captures. */
#ifndef ZOE_TESTS_SUPPORT_GAME_H
#define ZOE_TESTS_SUPPORT_GAME_H

#include "tests/support/support.h"

#define ZOE_GAME_START_NS INT64_C(5000000000)
#define ZOE_GAME_START_UNIX_NS INT64_C(1800000000000000000)

typedef struct zoe_game {
    uint64_t seed;
    uint32_t frames;
    bool coarse_clock; /* many events share their time, and many zones have no length */
    bool crashes;      /* it loses events, leaves zones unfinished and has no END */
} zoe_game;

/* Writes two processes, with a pass for each frame, to a new temporary file. Returns its path. */
const char *zoe_game_write(zoe_game game);

/* Sorted lines that describe a capture's content, for the caller to free with zoe_lines_free. */
typedef ZOE_ARRAY(char *) zoe_lines;

enum {
    ZOE_LIST_ZONES = 1,
    ZOE_LIST_RECORDS = 2, /* but not those of frames and the GPU */
    ZOE_LIST_SPANS = 4,
    ZOE_LIST_FRAMES = 8,
    ZOE_LIST_ALL = 15,
};

/* Times count from `origin_ns`. */
zoe_lines zoe_list_capture(const zoe_test_capture *capture, unsigned parts, int64_t origin_ns);
/* Returns the number of lines of `superset` that are not in `subset`. Any line of `subset` that is
 * not in `superset` fails the test. */
size_t zoe_count_missing_lines(const zoe_lines *superset, const zoe_lines *subset);
/* Frees `expected` and `actual`. */
void zoe_assert_same_lines(zoe_lines expected, zoe_lines actual);
void zoe_lines_free(zoe_lines *lines);

#endif
