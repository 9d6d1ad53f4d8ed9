# Builds the consumer project outside the checkout, and checks what its programs record.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"
[ -z "$TEST_SANITIZE" ] || skip "consumers are built without sanitizers"
need cmake c++ pkg-config jq
cp -r "$TEST_SOURCE_DIR/tests/packages/consumer" .

quietly() {
    expect_status 0 "$@"
}

# check_games DIRECTORY records with the zoe that is first on PATH.
check_games() {
    for game in "$1"/{c,cpp,tracy}_game; do
        quietly zoe record -o "$game.zoe" -- "$game"
        quietly zoe report --json "$game.zoe"
        expect_equal "$(jq -c '[.complete, .frames.count, (.zones[] | select(.name == "update").count)]' stdout)" \
            '[true,10,10]'
    done
}

# consume_with_cmake ROUTE FROM [OPTION...] builds into the directory ROUTE.
consume_with_cmake() {
    quietly cmake -S consumer -B "$1" -DROUTE="$1" -DFROM="$2" "${@:3}"
    quietly cmake --build "$1" --parallel 2
    check_games "$1"
}

# consume_installation PREFIX takes both routes to an installed copy.
# shellcheck disable=SC2162
consume_installation() {
    rm -rf find_package pkg_config
    consume_with_cmake find_package "$1"
    mkdir pkg_config
    local flags # read undoes the backslashes that pkg-config puts before spaces
    export PKG_CONFIG_PATH=$1/lib/pkgconfig
    read -a flags < <(pkg-config --cflags --libs zoe)
    cc consumer/game.c "${flags[@]}" -o pkg_config/c_game
    read -a flags < <(pkg-config --cflags --libs zoe-vulkan zoe-overlay)
    c++ consumer/game.cpp "${flags[@]}" -o pkg_config/cpp_game
    read -a flags < <(pkg-config --cflags --libs zoe-tracy)
    cc consumer/tracy_game.c "${flags[@]}" -o pkg_config/tracy_game
    check_games pkg_config
}

# expect_linked PROGRAM shared|static
expect_linked() {
    local linked=static
    readelf --dynamic "$1" >dynamic
    if grep -q 'NEEDED.*libzoe\.so\.0' dynamic; then
        linked=shared
    fi
    expect_equal $linked "$2"
}

# Records, reports and views an unmodified Vulkan program with the zoe that is first on PATH.
profile_vkcube() {
    need vkcube curl
    quietly zoe record -o cube.zoe -- vkcube --c 20
    quietly zoe report --json cube.zoe
    expect_equal "$(jq -c '[.frames.count, any(.zones[]; .kind == "gpu")]' stdout)" '[20,true]'

    mkfifo address
    zoe view --no-browser cube.zoe >address 2>&1 &
    viewer=$!
    trap 'kill "$viewer"' EXIT
    exec 3<address
    url=$(timeout 60 grep -m 1 -o 'http://[^ ]*' <&3) || fail "zoe view printed no address"
    curl --silent --fail --noproxy '*' --location --cookie-jar cookies "$url" >page.html
    expect_in page.html '<title>'
}
