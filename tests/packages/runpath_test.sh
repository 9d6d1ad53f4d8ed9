# No built or installed file searches for libraries in the current directory, or through DT_RPATH.
. "$TEST_SOURCE_DIR/tests/packages/consumers.sh"
need readelf

quietly cmake --install "$TEST_BUILD_DIR" --prefix "$PWD/installed"
checked_count=0
while read -r file; do
    readelf --dynamic "$file" >tags 2>/dev/null || continue
    ! grep '(RPATH)' tags || fail "$file has DT_RPATH"
    grep -q '(RUNPATH)' tags || continue
    runpath=$(sed -n 's/.*(RUNPATH).*\[\(.*\)\]$/\1/p' tags)
    ! tr : '\n' <<<"$runpath" | grep -vE '^(/|\$ORIGIN(/|$))' ||
        fail "$file has an empty or relative entry in DT_RUNPATH '$runpath'"
    checked_count=$((checked_count + 1))
done < <(find "$TEST_BIN_DIR" "$TEST_LIB_DIR" installed/{bin,lib} -type f -not -name '*.a')
[ $checked_count -gt 20 ] || fail "only $checked_count files have DT_RUNPATH"
