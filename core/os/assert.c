#include "core/os/assert.h"

#include <stdlib.h>

#include "core/os/log.h"

void zoe_report_failed_assertion(const char *condition, const char *file, int line) {
    zoe_log("%s:%d: assertion failed: %s", file, line, condition);
    abort();
}
