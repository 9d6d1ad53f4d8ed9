#!/usr/bin/env bash
# What the probes recorded, as zoe report and zoe export give it.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"
need jq

# query_report FILTER prints a part of report.json.
query_report() {
    jq -cr "$1" report.json
}

record_game() {
    zoe record -q -f --no-inject -o game.zoe "$@"
    zoe report game.zoe --json >report.json
    zoe report game.zoe >report.txt
}

query_pool() {
    query_report ".pools[] | select(.name == \"$1\") | [.allocated[], .never_freed[], .peak_bytes,
        .frames, .in_frames[], .busiest.count]"
}

record_game -- game_program allocate
expect_equal "$(query_pool 'frame arena')" '[440,7040,0,0,800,40,440,7040,50]'
expect_equal "$(query_pool meshes)" '[42,3040,41,1040,3020,40,40,40,1]'
expect_equal "$(query_pool messages)" '[20000,2000000,1,100,100,40,0,0,0]'
expect_equal "$(query_report '[.never_freed[] | [.name, .pool, .blocks[]]]')" \
    '[["load","meshes",1,1000],["","messages",1,100],["stream","meshes",40,40]]'
expect_in report.txt '50 in frame 7'
expect_in report.txt 'Never freed'

# The peak has the blocks from before the selected frames, and the other metrics do not.
zoe report game.zoe --frames 21:30 --json >report.json
expect_equal "$(query_pool meshes)" '[10,10,10,10,1030,10,10,10,1]'

# With no samples, the stacks are the zones.
zoe export game.zoe --format folded >zones.folded
expect_equal "$(cut -d ' ' -f 1 zones.folded | sort | xargs)" 'main;load main;particles main;stream'
expect_equal "$(grep particles zones.folded | cut -d ' ' -f 2)" \
    "$(zoe report game.zoe --json | jq '.zones[] | select(.name == "particles") | .self_ns')"
mv game.zoe zones.zoe

query_frame() {
    query_report ".spikes[].frames[] | select(.frame.number == $1) | $2"
}

# Frame 10 spins for 150 ms of CPU time, and a loaded machine stretches it. The report calls it
# running while the extra CPU time is at least 1/8 of the extra frame time, and otherwise preempted.
# A typical frame uses 2 to 5 ms, so a run within that margin of the limit is recorded again, as is
# one in which the spinning is too small a part of the frame to be listed as a cause.
record_slow_frames() {
    local attempt
    for ((attempt = 0; attempt < 20; attempt++)); do
        record_game "$@" -- game_program
        # shellcheck disable=SC2016
        expected_state=$(query_frame 10 '(.frame.time_ns - .typical_ns) as $excess |
            .thread.running_ns as $running |
            if 8 * ($running - 5e6) >= $excess then "running"
            elif 8 * ($running - 2e6) < $excess and $excess < 20 * 120e6 then "preempted"
            else "" end')
        [ -z "$expected_state" ] || return 0
    done
    fail "no run has a definite state for frame 10: $(query_frame 10 .thread)"
}

record_slow_frames
expect_equal "$(query_frame 10 '.thread.running_ns / 1e6 | . > 145 and . < 175')" true
expect_equal "$(query_frame 10 .thread.state)" "$expected_state"
expect_in report.txt "The thread was $expected_state"
expect_equal "$(query_frame 20 .thread.state)" blocked
expect_equal "$(query_frame 30 .thread.state)" preempted
expect_in report.txt 'The thread was blocked'
expect_in report.txt 'The thread was preempted'

# ThreadSanitizer defers a signal until the next call of the C library.
[[ $TEST_SANITIZE != *thread* ]] || exit 0

record_slow_frames --sample
expect_equal "$(query_frame 10 .thread.state)" "$expected_state"
expect_equal "$(query_frame 10 '[.causes[] | select(.kind == "function")][0].name')" find_paths
# The function ranks above the frame's time in no zone, unless preemption makes that 1.5 times as long.
expect_equal "$(query_frame 10 '[.causes[] | select(.name == "find_paths" or .kind == "no_zone")] |
    [length, . == sort_by(.growth_ns * if .kind == "function" then -3 else -2 end)]')" '[2,true]'
expect_equal "$(zoe report game.zoe --frames 10 --json | jq -r '.samples.functions[0].name')" find_paths
expect_equal "$(query_report '.samples.functions[] | select(.name == "find_paths") |
    [.caller, .zone, .total_ns > 120e6 and .total_ns < 180e6]')" '["run_slow_frames","",true]'
expect_in report.txt 'Sampled functions'
zoe export game.zoe -o game.folded
expect_in game.folded 'main;update: then draw;_start;'
expect_in game.folded ';main;run_slow_frames;find_paths '
expect_equal "$(awk '{ sum += $NF } END { printf "%.0f", sum }' game.folded)" "$(query_report .samples.cpu_ns)"

[ "$HAS_PPROF" = 1 ] || skip "zoe was built without pprof"
need go
run_pprof() {
    HOME=$PWD go tool pprof -unit=ns -top -nodefraction=0 "$@" 2>errors
}

# get_column FUNCTION N prints column N from pprof's table.
get_column() {
    awk -v name="$1" -v n="$2" '$NF == name { print $n }' top
}

zoe export game.zoe -o game.pprof
run_pprof game.pprof >top
expect_equal "$(cat errors)" ''
expect_in top 'File: game_program'
expect_in top "of $(query_report .samples.cpu_ns)ns total"
expect_equal "$(get_column find_paths 1) $(get_column find_paths 4)" \
    "$(query_report '.samples.functions[] | select(.name == "find_paths") | "\(.self_ns)ns \(.total_ns)ns"')"
run_pprof -tagfocus=zone=update game.pprof >top
expect_in top run_slow_frames
expect_equal "$(get_column find_paths 1)" ''

zoe export zones.zoe --format pprof >zones.pprof
run_pprof -sample_index=calls -unit=count zones.pprof >top
expect_equal "$(get_column particles 1)" 40
