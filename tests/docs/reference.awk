# Writes the API reference from the public headers. The comments that open a header or a section
# become prose, and the rest is shown without attributes and the bodies of macros.
function end_code_block() {
    if (in_code) print "```"
    in_code = 0
}

function print_code(line) {
    if (!in_code) print "\n```c"
    else if (has_blank_line) print ""
    in_code = 1
    has_blank_line = 0
    print line
}

function print_prose(line) {
    sub(/^(\/| )\*( |$)/, "", line)
    sub(/ *\*\/$/, "", line)
    if (line ~ /^  [A-Z][a-z]+  +/) {            # a rule, such as "  Threads    Any thread..."
        sub(/^  /, "- **", line)
        sub(/  +/, ".** ", line)
        in_rule = 1
    } else if (in_rule && line ~ /^  /) {
        sub(/^ +/, "  ", line)
    } else {
        in_rule = 0
    }
    if (line !~ /^    /) gsub(/<zoe\/[a-z_]+\.h>|(zoe|ZOE)[_:][A-Za-z0-9_:]*[A-Za-z0-9_*](<[a-z:_]+>)?/, "`&`", line)
    print line
}

BEGIN {
    print "# API reference\n"
    print "`./run reference` generates this page from the public headers, and a test checks that it is current.\n"
    for (i = 1; i < ARGC; i++) {
        name = ARGV[i]
        sub(/.*\//, "", name)
        anchor = name
        sub(/\./, "", anchor)
        print "- [`<zoe/" name ">`](#zoe" anchor ")"
    }
}

FNR == 1 {
    end_code_block()
    name = FILENAME
    sub(/.*\//, "", name)
    print "\n## `<zoe/" name ">`"
    finished = 0
}

/^ZOE_DECLARATIONS_END/ { finished = 1 }
finished || /^ZOE_DECLARATIONS_BEGIN/ { next }

/^#if(def| defined\()? ?ZOE_DISABLE/ { in_disabled = 1 }
in_disabled { in_disabled = !/^#(else|endif)/; next }
in_macro { in_macro = /\\$/; next }

/^\/\* ---- / {
    end_code_block()
    title = $0
    gsub(/^\/\* ---- | ----.*/, "", title)
    print "\n### " title
    in_comment = !/\*\/$/
    if (in_comment) print ""
    next
}

FNR == 1 { print ""; in_comment = 1 }
in_comment {
    in_comment = !/\*\/$/
    if ($0 != " */") print_prose($0)
    next
}

/^$/ { has_blank_line = 1; next }
/^#define ZOE_[A-Z_]*_H$|^#define ZOE_DETAIL/ { in_macro = /\\$/; next }
/^#define [A-Z_0-9]+\(/ {
    in_macro = /\\$/
    print_code(substr($0, 1, index($0, ")")))
    next
}
/^#/ && !/^#define/ { next }

# Joins the lines of a declaration up to its semicolon, to remove its attributes.
/^ZOE_(API|PRINTF)/ { in_function = 1; declaration = "" }
in_function {
    declaration = declaration " " $0
    if (/;( *\/\*.*)?$/) {
        in_function = 0
        gsub(/ZOE_API|ZOE_PRINTF\([^)]*\)| *ZOE_IF_DISABLED\([^;]*\)/, "", declaration)
        gsub(/  +/, " ", declaration)
        sub(/^ /, "", declaration)
        while (length(declaration) > 100 && match(substr(declaration, 1, 100), /^.*,/)) {
            print_code(substr(declaration, 1, RLENGTH))
            declaration = "   " substr(declaration, RLENGTH + 1)
        }
        print_code(declaration)
    }
    next
}

{ print_code($0) }

END { end_code_block() }
