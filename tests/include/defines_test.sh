# One library serves callers built in different ways, side by side in one program.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"
[ -z "$TEST_SANITIZE" ] || skip "the callers are built without sanitizers"
[ -e "$TEST_LIB_DIR/libzoe.so" ] || skip "the library is static"
need gcc g++ clang-22 jq

cat >caller.c <<'SOURCE'
#include <zoe/zoe.h>
#ifdef __cplusplus
extern "C"
#endif
void CALLER(void) {
    ZOE_ZONE(NAME);
    ZOE_BEGIN("inner");
    ZOE_PLOT("options size", sizeof(zoe_options));
    ZOE_MESSAGE("from %s", NAME);
    ZOE_END();
    ZOE_FRAME();
}
SOURCE
compile() {
    "${@:2}" -c -I"$TEST_SOURCE_DIR/include" -DCALLER="$1" -DNAME="\"$1\"" caller.c -o "$1.o"
}
compile debug gcc -O0
compile release gcc -O3 -DNDEBUG -ffast-math -fshort-enums
compile plugin clang-22 -O2 -fPIC -fvisibility=hidden
compile cpp g++ -O2 -fno-exceptions -fno-rtti
compile disabled gcc -O0 -DZOE_DISABLE
expect_equal "$(nm --undefined-only disabled.o)" ""

echo 'void debug(void), release(void), plugin(void), cpp(void), disabled(void);
      int main(void) { debug(); release(); plugin(); cpp(); disabled(); }' >main.c
gcc main.c ./*.o -L"$TEST_LIB_DIR" -Wl,-rpath,"$TEST_LIB_DIR" -lzoe -o program
ZOE_OUTPUT=all.zoe ./program
zoe report --json all.zoe >report.json
expect_equal "$(jq -c '[.frames.count, ([.zones[] | "\(.name) \(.count)"] | sort)]' report.json)" \
    '[4,["cpp 1","debug 1","inner 4","plugin 1","release 1"]]'
