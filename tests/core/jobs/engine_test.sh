# Real fibers and locks, from the program to the report.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"
need jq

record_engine() {
    expect_status 0 zoe record --no-inject -o "$1.zoe" -- jobs_engine "$1"
    zoe report --json "$1.zoe" >report.json
    expect_equal "$(jq -c '[.complete, .lost_events, .mistakes]' report.json)" '[true,0,[]]'
}

expect_json() {
    expect_equal "$(jq -c "$1" report.json)" "$2"
}

record_engine jobs
expect_json '[.zones[] | select(.name == "job" or .name == "step") | .count, .open]' \
    '[10000,0,10000,0]'
expect_json '.zones[] | select(.name == "job") | .suspended_ns > 0' true
expect_json '.jobs | map([.name, .queued_in, .count])' '[["job","spawn",10000]]'
expect_json '[.tree[] | .threads] | add <= 5' true
expect_status 0 zoe report jobs.zoe
expect_in stdout suspended

record_engine frames
make_chain_query() {
    echo "[.spikes[].frames[] | select(.frame.number == $1) | .waits[] |
        [.kind, .depth, .name, .cause.name, .cause.thread[:6]]]"
}
expect_json "$(make_chain_query 20)" \
    '[["job",0,"wait for jobs","skin","worker"],["lock",1,"meshes","load mesh","stream"]]'
expect_json "$(make_chain_query 30)" '[["lock",0,"assets","load texture","stream"]]'
expect_json '.locks | sort_by(.name) | map([.name, .count, .waits, .max_held_ns > 399e6])' \
    '[["assets",41,1,true],["meshes",41,1,true]]'
expect_status 0 zoe report frames.zoe
expect_in stdout "in wait for jobs, for the job skin on worker"
expect_in stdout "for the lock meshes, held by load mesh on streamer"
