/* One line of progress on stderr. It shows only on a terminal, while zoe is in the foreground. */
#ifndef ZOE_RECORD_PROGRESS_H
#define ZOE_RECORD_PROGRESS_H

#include <stdint.h>

#include "core/os/log.h"

/* `text` is ASCII; nullptr erases the line. */
void zoe_show_progress(const char *text);
/* zoe also counts as in the foreground while process group `group` is. */
void zoe_set_progress_group(uint32_t group);

/* Erases the progress line, and calls zoe_log. */
#define ZOE_LOG_ABOVE_PROGRESS(...) (zoe_show_progress(nullptr), zoe_log(__VA_ARGS__))

#endif
