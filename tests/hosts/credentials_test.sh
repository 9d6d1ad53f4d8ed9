# A program that changes its capabilities and then its ids behaves as it does without zoe.
. "$TEST_SOURCE_DIR/tests/hosts/compare.sh"
need setpriv jq
switch_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
"${switch_user[@]}" true 2>/dev/null || skip "it needs CAP_SETUID and CAP_SETGID"

for options in --allocs --sample "--allocs --sample"; do
    for mode in "" thread child; do
        observe expected credentials_host "$mode"
        expect_in expected "setgid(1): Operation not permitted"
        # shellcheck disable=SC2086
        expect_same "${record[@]}" $options -- credentials_host "$mode"
        expect_equal "$(zoe report --json capture.zoe | jq .complete)" true
    done

    # After these, the new stream cannot reach the recorder, which says so.
    # shellcheck disable=SC2086
    expect_status 0 "${record[@]}" $options -- "${switch_user[@]}" id -G
    expect_equal "$(cat stdout)" 65534
    expect_in stderr "runs as another user (uid 65534)"
    expect_equal "$(zoe report --json capture.zoe | jq .complete)" false
done
expect_status 0 "${record[@]}" --allocs -- credentials_host chroot
expect_in stdout "setgid(1): Operation not permitted"
expect_in stderr "could not connect"
expect_equal $failure_count 0
