. "$TEST_SOURCE_DIR/tests/packages/consumers.sh"
need patchelf file

quietly cpack --config "$TEST_BUILD_DIR/CPackConfig.cmake" -G TGZ -B "$PWD/made"
tar -xf made/zoetrope-*.tar.gz
mv zoetrope-* moved
rm -rf made
chmod -R a-w moved
PATH=$PWD/moved/bin:$PATH

# Whatever a binary needs, beyond the C library, is in a directory of the tarball that it searches.
for binary in moved/bin/zoe $(find moved/lib -type f -name '*.so*'); do
    search=$(patchelf --print-rpath "$binary" | tr : '\n' | sed -n "s|^\$ORIGIN|${binary%/*}|p")
    for library in $(patchelf --print-needed "$binary" | grep -vE '^(ld-linux|lib(c|m|resolv)\.so)'); do
        # shellcheck disable=SC2086
        [ -n "$(find $search -maxdepth 1 -name "$library")" ] || fail "$binary lacks $library"
    done
done
for library in moved/lib/zoe/bundled/*; do
    expect_in moved/share/doc/zoe/bundled/sources.txt "${library##*/}"
done

consume_installation "$PWD/moved"
profile_vkcube

# The preloads find their libraries from the links in lib/zoe too.
expect_status 0 zoe record -qfo probed.zoe --allocs --sample -- ls
expect_equal "$(cat stderr)" ""
