# An installation works under any prefix, and after it has been moved.
. "$TEST_SOURCE_DIR/tests/packages/consumers.sh"

quietly cmake --install "$TEST_BUILD_DIR" --prefix "$PWD/first"
mv first "moved copy"
PATH="$PWD/moved copy/bin:$PATH"
consume_installation "$PWD/moved copy"

if grep -rlF -e "$TEST_SOURCE_DIR" -e "$PWD/first" "moved copy"/lib/{cmake,pkgconfig}; then
    fail "those files name a directory that a user will not have"
fi

# Tracy's names are only in directories that no compiler or loader searches by itself.
expect_equal "$(find "moved copy" -name '*Tracy*' -not -path '*/zoe-tracy/*')" ""
