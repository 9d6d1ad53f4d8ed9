# Together, the two test programs call every function that the library exports.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"
need nm

list_symbols() {
    nm --dynamic --format=just-symbols "$@" | grep ^___tracy | sort -u
}
list_symbols --defined-only "$TEST_LIB_DIR/libzoe-tracy.so" >exported
list_symbols --undefined-only "$TEST_BIN_DIR"/compat_{functions,gpu}_test >called
expect_in exported ___tracy_emit_zone_begin
expect_equal "$(comm -23 exported called)" ""
