/* Captures that commands read. These functions log their own messages. */
#ifndef ZOE_CLI_INPUT_H
#define ZOE_CLI_INPUT_H

#include "tool/capture/capture.h"

/* nullptr if it cannot be opened. */
[[nodiscard]] zoe_capture *zoe_input_open(const char *path);
/* Logs any data that was found missing, and closes `capture`. */
void zoe_input_close(zoe_capture *capture, const char *path);

#endif
