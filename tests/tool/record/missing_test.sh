# A descendant that has events but is not recorded is reported, and makes the capture
# incomplete. One that has none does not.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"
need glxgears vkcube jq

# expect_missing NAME CAUSE, after a recording
expect_missing() {
    grep -E "^zoe: $1 \(pid [0-9]+\) is missing from the capture: it " stderr >message ||
        fail "$1 is not named in: $(cat stderr)"
    expect_in message "$2"
    expect_equal "$(grep -c 'is missing' stderr)" 1
    expect_status 0 zoe trim run.zoe -fo trimmed.zoe --from 1ms
    for capture in run.zoe trimmed.zoe; do
        expect_equal "$(zoe report --json $capture |
            jq -c '[.complete, (.processes[] | select(.ending == "missing") | .program)]')" \
            "[false,\"$1\"]"
    done
    zoe report run.zoe | tr -s ' \n' ' ' >report
    expect_in report "not recorded: it"
    expect_in report "$2"
    expect_in report "This capture is incomplete: $1 (pid"
}

expect_complete() {
    ! grep 'is missing' stderr || fail "a process was reported as missing"
    expect_equal "$(zoe report --json run.zoe | jq .complete)" true
}

# record_until_reported ARGUMENT... ends the program once zoe has named it.
record_until_reported() {
    rm -f stderr
    zoe record -qfo run.zoe "$@" >stdout 2>stderr &
    local attempt
    for ((attempt = 0; attempt < 600; attempt++)); do
        ! grep -qs 'is missing' stderr || break
        sleep 0.1
    done
    kill $!
    wait $! || true
}

# A script that removes the injection.
record_until_reported -- sh -c 'unset LD_PRELOAD; exec glxgears'
expect_missing glxgears "zoe's value in LD_PRELOAD"
record_until_reported -- sh -c 'VK_INSTANCE_LAYERS= exec vkcube'
expect_missing vkcube "zoe's value in VK_INSTANCE_LAYERS"
record_until_reported -- sh -c 'VK_LAYER_PATH=$PWD exec vkcube'
expect_missing vkcube "zoe's value in VK_LAYER_PATH"
record_until_reported --sample -- sh -c 'unset ZOE_SAMPLE; exec sleep 1000'
expect_missing sleep "zoe's value in ZOE_SAMPLE"

# Without the variables of an API that it does not use, a process loses nothing.
expect_status 0 zoe record -qfo run.zoe -- sh -c 'env -i sleep 0.5; env -u LD_PRELOAD vkcube --c 30'
expect_complete

# A short helper command of a recorded program is named, but leaves the capture complete.
start_ms=$(date +%s%3N)
expect_status 0 zoe record -qfo run.zoe --allocs -- sh -c 'env -u LD_PRELOAD sleep 1; true'
expect_in stderr "zoe's value in LD_PRELOAD"
# A loaded machine may extend that run past the limit of 2 s.
[ $(($(date +%s%3N) - start_ms)) -ge 2000 ] || expect_complete

# A process that cannot reach the socket: one that exits at once, and one with no preload.
isolated=(env ZOE_RECORDER="$PWD/hidden" ZOE_NO_SERVER=1 record_target)
expect_status 0 zoe record -qfo run.zoe -- sh -c 'record_target zones=1; "$@"' sh \
    "${isolated[@]}" zones=1
expect_missing record_target "could not connect"
record_until_reported --no-inject -- "${isolated[@]}" zones=1 sleep=1000000
expect_missing record_target "could not connect"
# One that ends between two polls, and runs no exit handler of a preload.
for ending in "" raise=11; do
    expect_status 0 zoe record -qfo run.zoe --no-inject -- \
        sh -c 'record_target zones=1; sleep 1; "$@"; true' sh "${isolated[@]}" zones=1 $ending
    expect_missing record_target "could not connect"
done
expect_status 0 zoe record -qfo run.zoe -- "${isolated[@]}" sleep=200
expect_complete

# A program that fails at its start gets advice on that, and none on injection.
expect_status 3 zoe record -qfo run.zoe --no-inject -- sh -c 'exit 3'
expect_in stderr "sh exited with status 3"
expect_equal "$(grep -ciE 'inject|libzoe' stderr)" 0
expect_status 139 zoe record -qfo run.zoe --track main -- sh -c 'kill -SEGV $$'
expect_in stderr "sh was killed by signal 11"
expect_equal "$(wc -l <stderr)" 1

# Another user, who needs a copy of the programs that it can read.
other_user=("$(PATH=$PATH:/usr/sbin command -v chroot)" --userspec=65534:65534 --skip-chdir /)
if "${other_user[@]}" true 2>/dev/null; then
    chmod go+x . ..
    mkdir -p copy/{bin,lib}
    cp "$TEST_BIN_DIR"/{zoe,record_target} copy/bin
    cp -a "$TEST_LIB_DIR"/{libzoe*.so*,zoe} copy/lib
    chmod -R go+rX copy
    PATH=$PWD/copy/bin:$PATH
    for option in --quiet --allocs; do
        expect_status 0 zoe record -fo run.zoe $option -- "${other_user[@]}" record_target zones=1
        expect_missing record_target "runs as another user (uid 65534)"
    done
    record_until_reported -- "${other_user[@]}" env -i ZOE_NO_SERVER=1 copy/bin/record_target \
        zones=1 sleep=1000000
    expect_missing record_target "runs as another user (uid 65534)"
    expect_status 0 zoe record -fo run.zoe -- "${other_user[@]}" sleep 0.5
    expect_complete
fi
