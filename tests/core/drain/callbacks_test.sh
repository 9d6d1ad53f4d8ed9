# The log callback and the allocator of zoe_options serve all the libraries.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"
need jq

expect_status 0 callbacks_program allocator
expect_equal "$(cat stdout)" $'status 0, restart 0, malloc 0\nallocated 1'
expect_equal "$(zoe report --json run.zoe | jq -c '[.zones[] | [.name, .count]] | sort')" \
    '[["pass",40],["work",40]]'
expect_status 0 compgen -G 'zoe-spikes/*.zoe'

for scenario in late incomplete; do
    expect_status 0 callbacks_program $scenario
    expect_equal "$(cat stdout)" $'rejected 1, running 1\nallocated 0'
    expect_in stderr "options.allocator is ignored"
done

expect_status 0 callbacks_program exhausted
expect_in stdout "failed 1"
expect_in stderr "cannot start: Cannot allocate memory"

expect_status 0 callbacks_program log
expect_equal "$(wc -l <engine.log)" 3
expect_in engine.log '[ZOE_CLOCK is "sun?dial"'
expect_in engine.log "[cannot write $PWD/absent/run.zoe"
expect_in engine.log no-such-form
expect_equal "$(wc -l <stderr)" 1
expect_in stderr after-the-stop
