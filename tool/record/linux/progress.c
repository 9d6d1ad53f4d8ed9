/* The program may be printing on the same terminal. So the text goes at the right edge, where it
 * covers least, and the cursor goes back to where the program left it. */
#include "tool/record/progress.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/base/array.h"
#include "core/os/file.h"
#include "core/os/process.h"

#define SAVE_CURSOR "\0337"
#define GO_TO_COLUMN "\033[%dG"
#define ERASE_TO_EDGE "\033[K"
#define RESTORE_CURSOR "\0338"

enum {
    DEFAULT_COLUMN_COUNT = 80,
    MAX_TEXT_LENGTH = 100,
};

static int displayed_width;
static pid_t program_group;

void zoe_set_progress_group(uint32_t group) {
    program_group = (pid_t)group;
}

void zoe_show_progress(const char *text) {
    const char *terminal = zoe_os_get_variable("TERM");
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    struct winsize size;
    if ((!text && !displayed_width) || (terminal && strcmp(terminal, "dumb") == 0) ||
        (foreground > 0 && foreground != getpgrp() && foreground != program_group) ||
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) {
        return;
    }
    int columns = size.ws_col ? size.ws_col : DEFAULT_COLUMN_COUNT;
    int length = text ? (int)strnlen(text, MAX_TEXT_LENGTH) : 0;
    int width = ZOE_MIN(ZOE_MAX(length, displayed_width), columns - 1);
    char line[2 * MAX_TEXT_LENGTH];
    snprintf(line, sizeof line, SAVE_CURSOR GO_TO_COLUMN ERASE_TO_EDGE "%*.*s" RESTORE_CURSOR,
             columns - width, text ? width : 0, width, text ? text : "");
    zoe_os_write_stderr(zoe_slice_from_text(line, SIZE_MAX));
    displayed_width = text ? width : 0;
}
