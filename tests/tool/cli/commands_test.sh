# Behaviour common to all commands.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"

expect_status 0 zoe --version
grep -qxE 'zoe [0-9]+\.[0-9]+\.[0-9]+' stdout || fail "invalid version: $(cat stdout)"
expect_status 2 zoe
expect_in stderr "Usage:"
expect_status 2 zoe $'\e[2Jfrobnicate'
expect_in stderr "no command '?[2Jfrobnicate'"
expect_status 2 bash -c 'zoe --help >/dev/full'
expect_in stderr "No space left"

commands=$(zoe --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')
for command in diff export import ps record report run trim; do
    grep -qx "$command" <<<"$commands" || fail "the overview lacks $command: $commands"
done
for command in $commands; do
    expect_status 0 zoe "$command" --help
    expect_in stdout "Usage: zoe $command"
    expect_equal "$(zoe help "$command")" "$(cat stdout)"
    expect_equal "$(grep -E '^.{101}' stdout || true)" ""
    expect_equal "$(grep -oE '^  (-.,|    --[a-z-]+)' stdout | sort | uniq -d)" ""
    expect_status 2 zoe "$command" --frobnicate
    expect_in stderr "no option --frobnicate; see 'zoe $command --help'"
done

expect_status 2 zoe record --output
expect_in stderr "--output needs a value"
expect_status 2 zoe record -qZ
expect_in stderr "no option -Z"
expect_status 2 zoe ps --json=yes
expect_in stderr "--json takes no value"
expect_status 2 zoe ps extra
expect_in stderr "'extra' is one argument too many"
expect_status 2 zoe run
expect_in stderr "an argument is missing"

# Options after the program's name are the program's.
expect_equal "$(zoe run printf '%s ' --help --overlay)" "--help --overlay "

# A conversion never replaces its own input.
echo '[{"name":"load","ph":"X","ts":1,"dur":2}]' >trace.json
expect_status 2 zoe import trace.json --force -o ./trace.json
expect_in stderr "is the input"
expect_status 0 zoe import trace.json -o trace.zoe
expect_status 2 zoe export trace.zoe --format csv --force -o trace.zoe
expect_in stderr "is the input"
expect_status 0 zoe report trace.zoe
