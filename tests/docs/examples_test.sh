# Every C and C++ example of the README and the manual compiles, against the game of game.h. An
# example that defines no function is wrapped in one. The game's functions need no declaration in C,
# but each Zoetrope function must exist.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"
need cc c++ nm pkg-config
pkg-config --exists imgui glfw3 vulkan || skip "Dear ImGui, GLFW or Vulkan is not installed"
root=$TEST_SOURCE_DIR
shopt -s extglob nullglob

awk '
/^```(c|cpp)$/ { file = ++count "." substr($0, 4); first = FNR + 1; body = includes = ""; defines_function = 0; next }
!file { next }
/^```$/ {
    printf "%s#include \"game.h\"\n%s\n#line %d \"%s\"\n%s%s\n", includes,
        defines_function ? "" : "void example(void) {", first, FILENAME, body, defines_function ? "" : "}" >file
    close(file)
    file = ""
    next
}
/^#include/ { includes = includes $0 "\n"; $0 = "" }
/^[a-z].* [*&]?[a-z_]+\(.*\) \{/ && !/^(if|for|while|switch) / { defines_function = 1 }
{ sub(/<<<.*>>>/, ""); body = body $0 "\n" }    # a CUDA launch
' "$root"/README*.md "$root"/docs/!(api).md

read -ra flags < <(pkg-config --cflags imgui glfw3 vulkan)
flags+=(-c -Wall -Werror -Wno-unused -DTRACY_ENABLE -I"$root"/{include,compat/include,tests/docs})
cc -std=c11 -Wno-implicit-function-declaration "${flags[@]}" ./*.c
c++ -std=c++17 "${flags[@]}" ./*.cpp

nm --undefined-only --format=just-symbols ./*.o | grep -i -e ^zoe_ -e tracy | sort -u >used
nm --dynamic --defined-only --format=just-symbols "$TEST_LIB_DIR"/libzoe*.so | sort -u >defined
expect_in used zoe_frame_mark
# A library may be omitted from this build, so a declaration is sufficient.
for name in $(comm -23 used defined); do
    grep -q "^ZOE_API.*\b$name(" "$root"/include/zoe/*.h || fail "an example calls $name, which no library or header has"
done
