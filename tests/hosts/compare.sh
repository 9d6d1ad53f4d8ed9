# Runs a command with and without zoe, and compares all that can be seen of it from outside.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"
[ -z "$TEST_SANITIZE" ] || skip "a sanitizer's runtime has threads, signals and memory of its own"
ulimit -c 0
ulimit -Sn 1024
failure_count=0

# observe FILE COMMAND... runs it in an empty directory.
observe() {
    local status=0
    rm -rf run && mkdir run
    { (cd run && exec timeout -s KILL 60 "${@:2}") </dev/null >"$1" 2>stderr; } 2>/dev/null ||
        status=$?
    {
        echo "status $status"
        # A host without zones sends no events, and zoe says so.
        grep -vE -e '^zoe: .*(sent no events|timed no function|was killed by|were lost)' \
            -e '^zoe: .* exited with status [0-9]+ before it sent an event' stderr || true
        find run -type f -exec cksum {} + | sort
    } >>"$1"
}

report_failure() {
    echo "FAILED: $*"
    failure_count=$((failure_count + 1))
}

# expect_same COMMAND... compares it with the file `expected`.
expect_same() {
    observe actual "$@"
    diff expected actual || report_failure "$*"
}

# shellcheck disable=SC2034
record=(zoe record --quiet --force -o "$PWD/capture.zoe")
# shellcheck disable=SC2034
option_sets=("" --sample --allocs "--overlay --draws --allocs --sample-rate 10000 --track do_work")
