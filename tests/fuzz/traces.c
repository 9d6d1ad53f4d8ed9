/* The harness that both importers' fuzzers share. */
#include <string.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/linux/descriptor.h"
#include "tests/fuzz/fuzz.h"
#include "tool/formats/common/import.h"

void fuzz_import(zoe_slice trace) {
    zoe_import import = {"trace", trace.size % 4 == 0 ? "*e*" : nullptr};
    zoe_handle in = fuzz_create_file(trace);
    assert_int_equal(lseek(zoe_linux_get_descriptor(in), 0, SEEK_SET), 0);
    if (zoe_import_read(&import, in)) {
        zoe_handle out = fuzz_create_file(zoe_slice_from_text(nullptr, 0));
        zoe_writer *writer = zoe_writer_create(out);
        assert_true(zoe_import_write(&import, writer, ZOE_IMPORT_START_NS) || import.error[0]);
        assert_true(zoe_writer_finish(writer));
        fuzz_assert_intact(out);
        zoe_os_close(out);
    } else {
        assert_non_null(strchr(import.error, ';'));
    }
    zoe_import_free(&import);
}
