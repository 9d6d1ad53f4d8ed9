# Engines that use Tracy's macros build without warnings, and record the expected zones.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"
[ -z "$TEST_SANITIZE" ] || skip "the engines are built without sanitizers"
need gcc clang++-22 jq

engine=$TEST_SOURCE_DIR/tests/compat/engine
flags=(-O2 -Werror -Wall -Wextra -Wpedantic -Wshadow -I"$TEST_SOURCE_DIR"/{include,compat/include{,/tracy}})
library=(-L"$TEST_LIB_DIR" "-Wl,-rpath,$TEST_LIB_DIR" -lzoe-tracy -lzoe)

# expect_zones PROGRAM ZONES
expect_zones() {
    expect_status 0 zoe record -o "$1.zoe" -- "./$1"
    zoe report --json "$1.zoe" >report.json
    expect_equal "$(jq -r '[.frames.count, ([.zones[] | "\(.name):\(.count)"] | sort)[]] | join(" ")' report.json)" "10 $2"
}

gcc -std=c11 "${flags[@]}" -DTRACY_ENABLE "$engine.c" "${library[@]}" -o c
expect_zones c "assets:10 physics:10 update:10"
for compiler in g++ clang++-22; do
    $compiler -std=c++14 "${flags[@]}" -DTRACY_ENABLE "$engine.cpp" "${library[@]}" -o $compiler.out
    expect_zones $compiler.out "direct:10 made:10 physics:10 quest:10 update:10"
done

# When disabled, the macros need no library.
clang-22 -std=c11 "${flags[@]}" "$engine.c" -o c_off
g++ -std=c++14 "${flags[@]}" -DTRACY_ENABLE -DZOE_DISABLE "$engine.cpp" -o cpp_off

# A program that was linked against Tracy's own library finds ours by that name.
echo 'void ___tracy_emit_frame_mark(const char *name) {} int ___tracy_connected(void) { return 1; }' >real.c
gcc -shared -fPIC real.c -Wl,-soname,libTracyClient.so.0.13.1 -o libTracyClient.so.0.13.1
echo 'void ___tracy_emit_frame_mark(const char *); int ___tracy_connected(void);
      int main(void) { for (int i = 0; i < 10; i++) ___tracy_emit_frame_mark(0); return !___tracy_connected(); }' >old.c
gcc old.c libTracyClient.so.0.13.1 -Wl,--enable-new-dtags,-rpath,"$PWD" -o old
for setting in LD_LIBRARY_PATH="$TEST_LIB_DIR/zoe-tracy" LD_PRELOAD="$TEST_LIB_DIR/libzoe-tracy.so"; do
    expect_status 1 env "$setting" ./old
    rm -f old.zoe
    expect_status 0 env "$setting" zoe record -o old.zoe -- ./old
    expect_equal "$(zoe report --json old.zoe | jq .frames.count)" 10
done
