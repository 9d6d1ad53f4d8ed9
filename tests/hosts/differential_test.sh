# Each scenario of host.h behaves as it does without zoe, under each option, and loses no zone.
. "$TEST_SOURCE_DIR/tests/hosts/compare.sh"
need jq

# expect_zones NAME COUNT, in all the processes of capture.zoe.
expect_zones() {
    local count
    count=$(zoe export capture.zoe --format csv 2>/dev/null | grep -c ',work,') || true
    [ "$count" = "$2" ] || report_failure "$1 has $count zones, expected $2"
}

while read -r name zone_count builds; do
    [[ $name =~ ${1-.} ]] || continue
    observe expected plain_host "$name"
    for options in "${option_sets[@]}"; do
        # shellcheck disable=SC2086
        expect_same "${record[@]}" $options -- plain_host "$name"
    done
    if [ "$builds" = any ]; then
        expect_same instrumented_host "$name"
        rm -f own*.zoe
        expect_same env ZOE_OUTPUT="$PWD/own.zoe" instrumented_host "$name"
        expect_same "${record[@]}" -- instrumented_host "$name"
        expect_zones "$name" "$zone_count"
        expect_same "${record[@]}" --sample --allocs -- instrumented_host "$name"
    fi
done < <(plain_host)
expect_equal $failure_count 0
