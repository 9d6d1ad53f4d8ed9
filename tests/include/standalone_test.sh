# Every public header compiles alone, as C and C++, with and without ZOE_DISABLE.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"
[ -z "$TEST_SANITIZE" ] || skip "sanitizers change nothing here"
need gcc g++ clang-22 clang++-22

for header in "$TEST_SOURCE_DIR"/include/zoe/*.h; do
    name=$(basename "$header" .h)
    printf '#include <zoe/%s.h>\n' "$name" "$name" >"$name.source"
    echo 'typedef int not_empty;' >>"$name.source"
done
cat >scopes.source <<'SOURCE'
#include <zoe/opengl.h>
#include <zoe/vulkan.h>
#include <zoe/zoe.h>
void open_scopes(zoe_gl *gl, VkCommandBuffer commands);
void open_scopes(zoe_gl *gl, VkCommandBuffer commands) {
    ZOE_ZONE("first"); ZOE_ZONE("second");
    ZOE_GL_ZONE(gl, "first"); ZOE_GL_ZONE(gl, "second");
    ZOE_VK_ZONE(commands, "first"); ZOE_VK_ZONE(commands, "second");
}
SOURCE

c='-x c -std=c11 -Wstrict-prototypes'
for compiler in "gcc $c" "clang-22 $c" 'g++ -x c++ -std=c++11' 'clang++-22 -x c++ -std=c++20'; do
    for define in -UZOE_DISABLE -DZOE_DISABLE; do
        $compiler $define -fsyntax-only -I"$TEST_SOURCE_DIR/include" -Werror -Wall -Wextra \
            -Wpedantic -Wshadow -Wconversion -Wundef -Wcast-qual ./*.source ||
            fail "$compiler $define"
    done
done
