# Memcheck reports nothing in the library, also when the first event comes in a signal handler.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"
[ -z "$TEST_SANITIZE" ] || skip "Valgrind cannot run a sanitizer's runtime"
need valgrind jq

for scenario in pipe_end first_event_in_handler; do
    expect_status 0 zoe record -qf -o run.zoe -- valgrind -q instrumented_host $scenario
    expect_equal "$(cat stderr)" ""
    expect_equal "$(zoe report --json run.zoe | jq '.zones[] | select(.name == "work").count')" 8
done

# The sampler's handler leaves the program time to run.
expect_status 0 zoe record -qf -o run.zoe --sample -- valgrind -q instrumented_host pipe_end
expect_equal "$(zoe report --json run.zoe | jq '.zones[] | select(.name == "work").count')" 8
