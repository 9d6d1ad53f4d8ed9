# What a launched program inherits through zoe.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"

launchers=("zoe run --" "zoe record -fo run.zoe --")
# Otherwise the runtime of a sanitized zoe changes the limit on core files.
export ASAN_OPTIONS=disable_coredump=0:$ASAN_OPTIONS TSAN_OPTIONS=disable_coredump=0:$TSAN_OPTIONS

# Descriptors, limits, signal state and scheduling: as they are by default, and unusual ones.
for wrapper in env record_state_host; do
    expect_status 0 $wrapper record_state_host
    mv stdout expected
    for launcher in "${launchers[@]}"; do
        expect_status 0 $wrapper $launcher record_state_host
        diff expected stdout || fail "'$wrapper $launcher' changed the state of the process"
    done
done
expect_in expected "alarm 1, subreaper 1"
expect_status 0 zoe report --json run.zoe
expect_in stdout '"damaged_chunks": 0'

# zoe holds no copy of a pipe that the program has closed. The program ends only after that is seen.
mkfifo output go
zoe record -qfo run.zoe -- sh -c 'echo ready; exec >&-; read -r line <go' >output 2>stderr &
expect_equal "$(timeout 100 cat output && echo closed)" $'ready\nclosed'
echo >go
wait $!

# Relative paths hold for a descendant in another directory.
mkdir elsewhere
for launcher in "${launchers[@]}"; do
    rm -f own.zoe
    expect_status 0 env ZOE_OUTPUT=own.zoe ZOE_SPIKE_DIR=spikes ZOE_SOCKET_DIR=s $launcher \
        sh -c 'cd elsewhere && record_target zones=1 && echo "$ZOE_SPIKE_DIR $ZOE_SOCKET_DIR"'
    expect_equal "$(cat stdout)" "$(pwd -P)/spikes $(pwd -P)/s"
    expect_equal "$(ls -A elsewhere)" ""
    expect_status 0 zoe report own.zoe
done
