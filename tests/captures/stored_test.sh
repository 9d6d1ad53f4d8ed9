# Each stored capture reads identically: with its index, without it, and after a rewrite.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"
need jq

summarize_capture() {
    zoe report "$1" --json | jq -S '{
        complete, lost_events, damaged_chunks,
        facts: .processes[0].facts,
        frames: (.frames | {count, timed, min_ns, max_ns}),
        zones: ([.zones[] | {name, kind, line, count, total_ns, self_ns, suspended_ns}] | sort_by(.name)),
        plots: ([.plots[] | {name, unit, count, min, max}] | sort_by(.name)),
        messages: [.messages[] | {level, text}],
        mistakes: [.mistakes[] | {kind, name, count}],
        locks: [.locks[] | {name, count, held_ns}],
        jobs: [.jobs[] | {name, count, delay_ns}],
        pools: [.pools[] | {name, allocated, never_freed}],
        samples: .samples.count}'
}

for capture in "$TEST_SOURCE_DIR"/tests/captures/*.zoe; do
    head -c -1 "$capture" >unindexed.zoe
    zoe trim "$capture" -fo rewritten.zoe
    for copy in "$capture" unindexed.zoe rewritten.zoe; do
        summarize_capture "$copy" | diff <(jq -S . "${capture%.zoe}.json") - || fail "$copy reads differently"
    done
done
