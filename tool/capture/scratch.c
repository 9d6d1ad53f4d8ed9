#include "tool/capture/scratch.h"

#include "core/os/process.h"

const char *zoe_scratch_get_directory(void) {
    const char *directory = zoe_os_get_variable("TMPDIR");
    return directory ? directory : "/var/tmp";
}

zoe_handle zoe_scratch_create(void) {
    return zoe_os_create_anonymous_file(zoe_scratch_get_directory());
}
