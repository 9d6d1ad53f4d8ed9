# Injection changes nothing else: programs keep their output and their exit status.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"

[ -z "$TEST_SANITIZE" ] || skip "sanitized libraries cannot be loaded into unsanitized programs"

option_sets=(--quiet --overlay)
[ -e "$TEST_LIB_DIR/libzoe-inject-opengl.so" ] || option_sets=(--quiet)
[ ! -e "$TEST_LIB_DIR/libzoe-inject-malloc.so" ] || option_sets+=(--allocs)
[ ! -e "$TEST_LIB_DIR/libzoe-probes.so" ] || option_sets+=(--sample "--track=main --sample --allocs")

expect_unchanged() {
    local status=0 options
    "$@" >baseline.out 2>baseline.err <input || status=$?
    for options in "${option_sets[@]}"; do
        read -ra options <<<"$options"
        expect_status "$status" zoe record -fo out.zoe "${options[@]}" -- "$@" <input
        diff baseline.out stdout || fail "the output of '$*' changed with ${options[*]}"
        diff baseline.err <(grep -v '^zoe: ' stderr) || fail "stderr of '$*' changed with ${options[*]}"
    done
}

printf 'pear\napple\n' >input
printf 'echo "no first line: $1"; exit 6\n' >bare_script
printf '#!/bin/bash\nexec 3>three 4>four 5>five 6>six 7>seven 8>eight 9>nine
for i in 3 4 5 6 7 8 9; do echo "$(echo $i)" >&$i; done; sleep 0.1
cat three four five six seven eight nine; exit 5\n' >script
chmod +x bare_script script

expect_unchanged sh -c 'sort | tr a-z A-Z; echo "$0 $1" >&2; exit 7' 'one word' ''
expect_unchanged ./script
expect_unchanged env ./bare_script 'a b'
expect_unchanged bash -c 'umask; ulimit -a; trap; grep "^Sig[BI]" /proc/self/status | cut -c1-8,17-'
expect_unchanged record_host
expect_unchanged record_host_with_allocator
expect_status 6 zoe record -fo out.zoe ./bare_script

if [ -e "$TEST_BIN_DIR/record_host_static" ]; then
    expect_unchanged record_host_static
    expect_in stderr "statically linked"
fi
if [ -e "$TEST_BIN_DIR/record_host_with_asan" ]; then
    export ASAN_OPTIONS=detect_leaks=0
    expect_unchanged record_host_with_asan
fi
