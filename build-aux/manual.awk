# Turns docs/configuration.md into hookwell.conf(5). It knows the Markdown which that page uses:
# headings, paragraphs, lists, fenced examples, and tables of key, default and meaning.

function replace(text, old, new,    at, done) {
    while ((at = index(text, old)) > 0) {
        done = done substr(text, 1, at - 1) new
        text = substr(text, at + length(old))
    }
    return done text
}

function escape(text) {
    text = replace(text, "\\", "\\e")
    text = replace(text, "†", "*") # an ASCII terminal has no dagger
    text = replace(text, "±", "\\(+-")
    return text ~ /^[.']/ ? "\\&" text : text
}

# A link becomes its words and the page's name.
function unlink(text,    link, page) {
    while (match(text, /\[[^][]*\]\([^)]*\)/)) {
        link = substr(text, RSTART + 1, RLENGTH - 2)
        page = substr(link, index(link, "](") + 2)
        sub(/#.*/, "", page)
        text = substr(text, 1, RSTART - 1) substr(link, 1, index(link, "](") - 1) \
            (page ? " (" page ")" : "") substr(text, RSTART + RLENGTH)
    }
    return text
}

function roff(text,    parts, count, i, done) {
    count = split(escape(unlink(text)), parts, "`")
    for (i = 1; i <= count; i++)
        done = done (i % 2 ? parts[i] : "\\fB" replace(parts[i], "-", "\\-") "\\fR")
    return done
}

BEGIN {
    print ".TH HOOKWELL.CONF 5 \"\" Hookwell \"File Formats\"\n.nh\n.ad l"
    print ".SH NAME\nhookwell.conf \\- the configuration of Hookwell"
}

/^```/ { example = !example; print example ? ".PP\n.EX" : ".EE"; next }
example { print replace(escape($0), "-", "\\-"); next }
/^$/ { gap = 1; next }
/^# / { print ".SH DESCRIPTION"; heading = 1; next }
/^#+ / { sub(/^#+ /, ""); print ".SH \"" (/^\[/ ? $0 : toupper($0)) "\""; heading = 1; next }
/^\| Key |^\|---/ { next }

/^\|/ {
    split($0, cells, / *\| */)
    print ".TP\n" roff(cells[2] (cells[3] == "" ? "" : " (default: " cells[3] ")"))
    print roff(cells[4] ".")
    gap = heading = 0
    next
}

{
    if (/^- /)
        print ".IP \\(bu 3"
    else if (/^[0-9]+\. /)
        print ".IP " $1 " 3"
    else if (gap && !heading)
        print ".PP"
    sub(/^(- |[0-9]+\. | +)/, "")
    print roff($0)
    gap = heading = 0
}

END {
    print ".SH \"SEE ALSO\"\n.BR hookwell (1)\n.PP"
    print "The pages named here are in the folder \\fIdocs\\fR of Hookwell's documentation."
}
