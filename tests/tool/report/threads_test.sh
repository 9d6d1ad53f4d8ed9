# Threads that follow one another share their wall time.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"
need jq

zoe record --quiet --no-counters -o threads.zoe -- record_target threads=1 threads=1 threads=1
zoe report threads.zoe --json >report.json
expect_equal "$(jq '[.tree[] | select(.threads == 12)] | length' report.json)" 1
# The scheduler decides how many of each 4 overlap, so the factor is 1, 2, 3 or 4.
expect_equal "$(jq '(.tree[] | select(.threads == 12)) as $group
    | .processes[] | select(.stream == $group.stream)
    | $group.wall_ns / (.end_ns - .start_ns) | IN(1, 2, 3, 4)' report.json)" true
