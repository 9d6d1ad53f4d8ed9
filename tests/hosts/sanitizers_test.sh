# A sanitizer in the host reports nothing of a library that was built without it.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"
[ -z "$TEST_SANITIZE" ] || skip "the library must be built without sanitizers"
need gcc clang-22 jq
unset ASAN_OPTIONS TSAN_OPTIONS

for build in gcc:{thread,address,undefined,leak} clang-22:{thread,memory}; do
    "${build%:*}" -O1 -g -finstrument-functions -fsanitize="${build#*:}" -I"$TEST_SOURCE_DIR/include" \
        "$TEST_SOURCE_DIR/tests/hosts/sanitized_host.c" -o host \
        -L"$TEST_LIB_DIR" -Wl,-rpath,"$TEST_LIB_DIR" -lzoe-overlay -lzoe
    for launcher in "env ZOE_OVERWRITE=1 ZOE_OUTPUT=run.zoe" \
        "zoe record -qf -o run.zoe "{,--sample,"--track read_statistics"}" --"; do
        # Older runtimes cannot place their shadow memory under wide address randomization.
        # shellcheck disable=SC2086
        expect_status 0 setarch -R $launcher ./host
        expect_equal "$build: $(cat stderr)" "$build: "
        expect_equal "$(zoe report --json run.zoe | jq '.zones[] | select(.name == "work").count')" 9000
    done
done
