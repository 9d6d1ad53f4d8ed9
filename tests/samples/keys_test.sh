# The keys of the sample that is named by the argument: O, S and Escape.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"
need xdotool xwd jq

# Whether a pixel of the sky is dark, which only the widest form of the overlay covers.
is_panel_wide() {
    xwd -root -silent >screen.xwd
    local header colors
    header=$(od -An -N4 -tu4 --endian=big screen.xwd)
    colors=$(od -An -j76 -N4 -tu4 --endian=big screen.xwd)
    [ "$(od -An -j$((header + 12 * colors + 4 * (10 * 1280 + 450))) -N1 -tu1 screen.xwd)" -lt 50 ]
}

wait_until() {
    for _ in {1..600}; do
        if "$@"; then
            return
        fi
        sleep 0.1
    done
    fail "timed out after 60 s waiting for: $*"
}

is_sky_drawn() {
    ! is_panel_wide
}

"$1" --size 640x360 >stdout &
sample=$!
trap 'kill "$sample" 2>/dev/null' EXIT
window=$(xdotool search --sync --onlyvisible --name '^Zoetrope sample')
xdotool windowmove --sync "$window" 0 0 mousemove 600 300
wait_until is_sky_drawn

xdotool key o
wait_until is_panel_wide
xdotool key s Escape
wait "$sample"
trap - EXIT
expect_in stdout "Saving saved-"
expect_status 0 zoe report --json saved-*.zoe
expect_equal "$(jq '.complete and .frames.count > 0' stdout)" true
