# Each link between the project's pages leads to a file, and to a heading if it has an anchor.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"
root=$TEST_SOURCE_DIR

# Prints the anchor that GitHub generates for each heading of a page.
list_anchors() {
    sed -nE '/^```/,/^```/d; s/^#+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

for page in "$root"/{.,docs}/*.md; do
    for link in $(grep -oP '\]\(\K(?!https?:)[^)]+' "$page"); do
        IFS='#' read -r path anchor <<<"$link"
        target=${page%/*}/${path:-${page##*/}}
        [ -e "$target" ] || fail "$page links to $link, but that file does not exist"
        [ -z "$anchor" ] || grep -qxF -e "$anchor" <(list_anchors "$target") ||
            fail "$page links to $link, but that heading does not exist"
    done
done

for path in $(grep -oP '`\K\w+/[\w/.]+(?=`)' "$root/docs/architecture.md"); do
    [ -e "$root/$path" ] || fail "docs/architecture.md names $path, which does not exist"
done
