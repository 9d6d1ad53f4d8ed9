. "$TEST_SOURCE_DIR/tests/packages/consumers.sh"
need dpkg-deb dpkg-shlibdeps file

quietly cpack --config "$TEST_BUILD_DIR/CPackConfig.cmake" -G DEB -B "$PWD/made"
dpkg-deb --field made/zoetrope_*.deb Depends >depends
expect_in depends libdw1
dpkg-deb --extract made/zoetrope_*.deb unpacked
PATH=$PWD/unpacked/usr/bin:$PATH
for file in man/man1/zoe.1 bash-completion/completions/zoe doc/zoe/LICENSE; do
    [ -s "unpacked/usr/share/$file" ] || fail "the package lacks $file"
done
consume_installation "$PWD/unpacked/usr"
profile_vkcube
