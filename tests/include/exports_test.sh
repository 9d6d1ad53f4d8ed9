# Each shared library has a versioned name, and exports only what the public headers declare, or what
# is marked ZOE_INTERNAL_API for Zoetrope's other libraries. Only libzoe exports those of core.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"
need nm readelf

declare -A named_by_others=(
    [libzoe-cuda]=InitializeInjectionNvtx2
    [libzoe-probes]='__cyg_profile_func_(enter|exit)|_exit|dlclose|pthread_(create|sigmask)|sig(procmask|action|altstack|nal)|unshare|setns|.*longjmp.*|(__cxa_begin_catch@)?CXXABI_1.3|ZOE_RESERVED|set(e|re|res)?[ug]id|(set|init)groups'
    [libzoe-tracy]='___tracy_.*'
)

cat "$TEST_SOURCE_DIR"/include/zoe/{,*/}*.h | grep -oE '\w+' | sed -E 'p; s/^vk/zoe_vk/' >public
for library; do
    name=${library##*/}
    directory=$([ "${name%%.*}" = libzoe ] && echo core || echo gpu)
    grep -rhzoP 'ZOE_INTERNAL_API[^;(]*\b\K\w+(?=\()' "$TEST_SOURCE_DIR/$directory" | tr '\0' '\n' |
        sort -u - public >declared
    readelf --dynamic "$library" >dynamic
    grep -qE 'SONAME.*\.so\.[0-9]+]' dynamic || fail "$library has no versioned name"
    nm --dynamic --defined-only --format=just-symbols "$library" >symbols
    [ -s symbols ] || fail "$library exports nothing"
    sed -E "/^(${named_by_others[${name%%.*}]-})$/d" symbols | sort >exported
    expect_equal "$(grep -vE '^_*zoe_' exported)" ""
    expect_equal "$(comm -23 exported declared | grep -v '^zoe_detail_')" ""
done
