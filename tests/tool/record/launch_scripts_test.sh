# Programs that are started through scripts, loaders and 32-bit launchers.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"
need glmark2 vkcube jq

opengl_game=(glmark2 --size=64x64 -b build:nframes=10)
vulkan_game=("$(command -v vkcube)" --c 10)
option_sets=("" --allocs --sample "--no-inject --sample" "--track=main --sample --allocs")

# expect_frames ZOE ARGUMENT... expects a complete capture of 10 frames, and no message.
expect_frames() {
    expect_status 0 "$1" record -qfo run.zoe "${@:2}"
    ! grep -E 'ld\.so|^zoe: ' stderr || fail "'$*' printed a message"
    expect_equal "$(zoe report --json run.zoe | jq -c '[.complete, .frames.count]')" "[true,10]"
}

# expect_unchanged COMMAND... compares it with and without zoe, under each option.
expect_unchanged() {
    expect_status 0 "$@"
    mv stdout expected.out && mv stderr expected.err
    for options in "${option_sets[@]}"; do
        expect_status 0 zoe record -qfo run.zoe $options -- "$@"
        diff expected.out stdout || fail "'$options' changed the output of '$*'"
        diff expected.err <(grep -v '^zoe: ' stderr) || fail "'$options' changed stderr of '$*'"
    done
}

# A script that assigns LD_LIBRARY_PATH, with separators in the path of zoe.
for prefix in "my tools" 'a:b$LIB'; do
    mkdir -p "$prefix"/{bin,lib}
    cp "$TEST_BIN_DIR/zoe" "$prefix/bin"
    cp -a "$TEST_LIB_DIR"/{libzoe*.so*,zoe} "$prefix/lib"
    script=(sh -c 'export LD_LIBRARY_PATH=$PWD/bundled; exec "$@"' sh)
    expect_frames "$prefix/bin/zoe" -- "${script[@]}" "${vulkan_game[@]}"
    expect_frames "$prefix/bin/zoe" --sample --allocs -- "${script[@]}" "${opengl_game[@]}"
    expect_equal "$(zoe report --json run.zoe | jq '.pools | length > 0')" true
done

# A script that passes LD_PRELOAD through the shell again, and the loader as a command.
expect_frames zoe -- sh -c 'eval "LD_PRELOAD=$LD_PRELOAD" "$@"' sh "${opengl_game[@]}"
loader=$(ldd /bin/sh | grep -o '/[^ ]*/ld-linux[^ ]*')
expect_frames zoe --overlay -- "$loader" "$(command -v glmark2)" "${opengl_game[@]:1}"
expect_status 0 zoe run --overlay -- "$loader" /bin/true
expect_equal "$(cat stderr)" ""

# A script that assigns ASAN_OPTIONS. The program's own default options stay in effect.
cat >asan.c <<'END'
#include <stdio.h>
#include <stdlib.h>
#ifdef OWN_OPTIONS
const char *__asan_default_options(void) { return "max_malloc_fill_size=8:malloc_fill_byte=7"; }
#endif
int main(void) { return printf("%d\n", *(volatile char *)malloc(1)) < 0; }
END
if $CC -w -fsanitize=address asan.c -o asan 2>/dev/null; then
    $CC -w -fsanitize=address -DOWN_OPTIONS asan.c -o asan_with_options
    for program in asan asan_with_options; do
        expect_unchanged sh -c "export ASAN_OPTIONS=detect_leaks=0; exec ./$program"
    done
    expect_equal "$(cat stdout)" 7
fi

# 32-bit launchers, static and dynamic. They need no 32-bit C library to be built.
cat >launcher.s <<'END'
.globl _start
_start: mov (%esp), %eax; mov 8(%esp), %ebx; lea 8(%esp), %ecx; lea 8(%esp,%eax,4), %edx
        mov $11, %eax; int $0x80 # execve(argv[1], argv + 1, envp)
        mov $1, %eax; int $0x80
.section .note.GNU-stack, "", @progbits
END
if [ "$(uname -m)" = x86_64 ]; then
    $CC -m32 -nostdlib -static launcher.s -o static32
    $CC -m32 -nostdlib -pie launcher.s -o dynamic32
    for launcher in ./static32 ./dynamic32; do
        $launcher /bin/true || skip "this system cannot run $launcher"
        expect_unchanged $launcher /bin/sh -c "$launcher /bin/echo started"
        expect_frames zoe -- $launcher "${vulkan_game[@]}"
        expect_frames zoe --overlay --sample -- $launcher /usr/bin/env "${opengl_game[@]}"
    done
fi
