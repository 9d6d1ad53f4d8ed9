/* Captures of odd shapes, written straight to a file. */
#ifndef ZOE_BENCH_REPORT_SHAPES_H
#define ZOE_BENCH_REPORT_SHAPES_H

#include <stddef.h>
#include <stdint.h>

/* NULL past the last one. */
const char *get_shape_name(size_t shape);
/* Returns how many zones it has. `path` must not exist. */
uint64_t write_shape(size_t shape, const char *path);

#endif
