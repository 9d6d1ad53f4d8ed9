/* Replaces the HTML export in a build without the viewer. */
#include "core/os/log.h"
#include "tool/formats/common/format.h"

bool zoe_export_html(const zoe_export *) {
    zoe_log("this zoe was built without the viewer; install esbuild and libmicrohttpd-dev, and "
            "build it again");
    return false;
}
