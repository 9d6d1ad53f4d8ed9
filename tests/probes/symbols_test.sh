# The preloads change no lookup of the program's, and the program's symbols do not reach them.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"
[ -z "$TEST_SANITIZE" ] || skip "a sanitizer's runtime has dependencies of its own"
need jq cc
[ -f "$(cc -print-file-name=libzstd.a)" ] || skip "there is no libzstd.a"

check_host() {
    expect_status 0 "$@"
    mv stdout expected
    expect_in expected "13 calls"
    expect_in expected "dlerror is pending"
    local preloads=$TEST_LIB_DIR/libzoe-inject-malloc.so:$TEST_LIB_DIR/libzoe-probes.so launcher
    for launcher in "zoe record -qfo run.zoe --allocs --sample --track update_world --" \
        "env LD_PRELOAD=$preloads ZOE_SAMPLE=1000 ZOE_TRACK=update_world ZOE_OUTPUT=run.zoe"; do
        rm -f run.zoe
        # shellcheck disable=SC2086
        expect_status 0 $launcher "$@"
        expect_equal "$(cat stdout stderr)" "$(cat expected)"
        expect_equal "$(zoe report --json run.zoe |
            jq '.zones[] | select(.name == "update_world").count')" 1
        zoe export run.zoe -fo run.folded
        expect_in run.folded "main;update_world"
    done
}

# The plugin has the soname libz.so.1, so it would not even be loaded after the system's.
check_host plugin_symbols_host libz.so.1
expect_in expected "000000000 weak 0"
check_host linked_symbols_host
