# The manual agrees with the product: its reference, its options and its names.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"
root=$TEST_SOURCE_DIR
pages=("$root"/*.md "$root"/docs/*.md)

"$root/tests/docs/reference" | diff "$root/docs/api.md" - ||
    fail "docs/api.md is out of date; run: ./run reference"

problems=$(
    # Options of zoe's commands, up to `--` or the end of the command.
    grep -ohP '\bzoe \K[a-z]+ ((?!-- )[^`|#;])*' "${pages[@]}" | while read -r command arguments; do
        [ -e "$command.help" ] || zoe "$command" --help >"$command.help" 2>/dev/null || true
        [ -s "$command.help" ] || continue
        for option in $(grep -oP '(?<![\w-])--[a-z-]+' <<<"$arguments"); do
            grep -qw -e "$option" "$command.help" || echo "zoe $command has no $option"
        done
    done

    grep -rohE '\b(ZOE|zoe)_\w+' "$root"/{CMakeLists.txt,cmake,include,core,gpu,probes,inject,compat,tool,samples,tests} |
        sort -u >names
    grep -ohP '\b(ZOE|zoe)_\w*[^\W_]\b(?!\*)' "$root"/README*.md "$root"/docs/*.md 2>/dev/null |
        sed -E 's/^zoe_vk[A-Z].*/zoe_vk_wrap/' | sort -u | comm -23 - names | sed 's/$/ does not exist/'
    true
)
expect_equal "$problems" ""
