# The manual's examples that need no GPU run in the small game of stubs.c.in, and the report shows
# what the text around them says.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"
need cc jq
root=$TEST_SOURCE_DIR

# run_example PAGE TEXT [FRAMES_BEFORE]: records the page's C example that contains TEXT, and writes report.json.
run_example() {
    awk -v search_text="$2" '
        /^```c$/ { inside = 1; body = ""; next }
        inside && /^```$/ { inside = 0; if (index(body, search_text)) { printf "%s", body; found = 1; exit } }
        inside { body = body $0 "\n" }
        END { exit !found }' "$root/$1" >example.inc || fail "$1 has no example with $2"
    cc -std=gnu11 -I. -I"$root/include" -x c "$root/tests/docs/stubs.c.in" -o game -DFRAMES_BEFORE="${3-0}" \
        -L"$TEST_LIB_DIR" -Wl,-rpath,"$TEST_LIB_DIR" -lzoe-probes -lzoe-thumbnails -lzoe
    zoe record --quiet --force --no-inject -o game.zoe -- ./game >record.log 2>&1
    zoe report --json game.zoe >report.json
    expect_json '[.complete, .lost_events, (.mistakes | length)]' '[true,0,0]'
}

expect_json() {
    expect_equal "$(jq -c "$1" report.json)" "$2"
}

zones='[.zones[] | [.name, .count]] | sort'

run_example README.md ZOE_NEXT_WAIT
expect_json "$zones" '[["input",3],["present",3],["simulate",3]]'
expect_json .frames.count 3

run_example docs/instrumenting.md 'ZOE_ZONE("render")'
expect_json "$zones" '[["input",3],["render",3],["simulate",3]]'

run_example docs/instrumenting.md ZOE_FACT
expect_json '[.plots[] | select(.name == "entities" or .name == "streamed") | .last]' '[7,7]'
expect_json '[.messages[] | [.level, .text, .thread]]' '[["info","loaded 7 entities","worker"],["warning","over budget","worker"]]'
expect_json '.processes[0].facts.quality' '"high"'

run_example docs/jobs-and-locks.md zoe_job_queued
expect_json '[.jobs[] | [.name, .count]]' '[["skin",1]]'

run_example docs/jobs-and-locks.md zoe_fiber_create
expect_json '[.zones[] | [.name, .count]]' '[["on a fiber",1]]'

run_example docs/jobs-and-locks.md zoe_lock_create
expect_json '[.locks[] | [.name, .count, .waits]]' '[["assets",1,1]]'

run_example docs/jobs-and-locks.md zoe_thumbnail 2
zoe export game.zoe --format chrome >game.json
expect_in game.json '"base64":"/9j/'

run_example docs/probes.md ZOE_ALLOCATED
expect_json '[.pools[] | select(.name == "meshes") | .peak_bytes, .never_freed.count]' '[100,0]'

run_example docs/probes.md zoe_sampling_start
zoe report --json loading.zoe >report.json
expect_json '[.samples.functions[] | select(.name == "load_level") | .total_ns > 0]' '[true]'

run_example docs/statistics.md zoe_save_history
zoe report --json zoe-spikes/game-*-history-*.zoe >report.json
expect_json .complete true

run_example docs/gpu.md zoe_gpu_clock_create
expect_json '[.gpu_queues[] | [.name, .spans]]' '[["copy engine",1]]'
