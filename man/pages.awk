# Follows headers.awk, with the variables `out` (DIR), `scdoc`, `overview` and `version`.
# Writes DIR/man3/fabosd-PART.3 for each header, a link to it for each function, and
# DIR/man7/fabosd.7. In a header:
#
#   - the first sentence is the page's summary, and "link fabosd-topo" after it names the archive;
#   - a comment covers the declarations under it, up to a blank line or the next comment;
#   - "---- Title ----" starts a subsection, "Errors:" a paragraph, and indented lines stay as typed.

# After "++", scdoc keeps the indentation by itself.
function put(line) {
    if (broken)
        sub(/^\t+/, "", line)
    broken = line ~ /\+\+$/
    print line | pipe
}

# The register HY keeps groff from hyphenating names.
function start_page(title, section) {
    pipe = "(echo .nr HY 0 && \"" scdoc "\") >\"" out "/man" section "/" title "." section "\""
    put(title "(" section ") \"fabosd " version "\" \"fabosd manual\"\n")
}

function end_page() {
    if (close(pipe) != 0)
        exit 1
}

function page_of(file) {
    gsub(/.*\/(fabosd-)?|\.h$/, "", file)
    return "fabosd-" file
}

function escaped(text) {
    gsub(/[\\*_+`#]/, "\\\\&", text)
    return text
}

function bold(text) {
    return text == "" ? "" : "*" escaped(text) "*"
}

function italic(text) {
    return "_" escaped(text) "_"
}

# Marks `arguments`, calls() and CONSTANTS, and notes the pages that they refer to.
function prose(text,    done, word, call) {
    while (match(text, /`[^`]+`|[a-z][a-z0-9_]*\([1-8]?\)|-E[A-Z2]+|[A-Z]+_[A-Z0-9_]+/)) {
        word = substr(text, RSTART, RLENGTH)
        done = done escaped(substr(text, 1, RSTART - 1))
        text = substr(text, RSTART + RLENGTH)
        if (word ~ /^`/) {
            done = done italic(substr(word, 2, length(word) - 2))
        } else if (split(word, call, /[()]/) > 1) {
            done = done bold(call[1]) "(" call[2] ")"
            if (call[2] != "")
                refer(call[1], call[2])
            else if (call[1] in home)
                refer(home[call[1]], 3)
        } else {
            done = done bold(word)
        }
    }
    done = done escaped(text)
    return (done ~ /^[-.;:|[]/ ? "\\" : "") done
}

function refer(title, section) {
    if (!((page, title) in referred) && title != page)
        see_also = see_also ", " bold(title) "(" section ")"
    referred[page, title] = 1
}

function put_paragraph(text, indent,    cut) {
    while ((cut = match(text, /\. (More errors|Other errors|Errors)[:,]/))) {
        put(indent prose(substr(text, 1, cut)) "\n")
        text = substr(text, cut + 2)
    }
    if (text != "")
        put(indent prose(text) "\n")
}

function put_comment(text, indent,    count, paragraph, p, lines) {
    count = split(text, paragraph, /\n\n/)
    for (p = 1; p <= count; p++) {
        lines = paragraph[p]
        if (lines ~ /^  /) {
            put_display(lines, indent)
        } else {
            gsub(/\n/, " ", lines)
            put_paragraph(lines, indent)
        }
    }
}

# Indented lines. Those with a term and its meaning make a list; the others are shown as typed.
function put_display(text, indent,    count, line, l, is_list) {
    sub(/^\n/, "", text)
    is_list = text ~ /^ *[^ ]+  +[^ ]+ [^ ]+ [^ ]/
    count = split(text, line, /\n/)
    if (!is_list)
        put(indent "```")
    for (l = 1; l <= count; l++) {
        if (!is_list) {
            gsub(/\\/, "&&", line[l])
            if (length(line[l]) > 68)
                gsub(/; /, ";\n" indent "     ", line[l])
            put(indent substr(line[l], 3))
        } else if (match(line[l], /^ ? ?[^ ]+ /)) {
            put((l > 1 ? "\n" : "") indent bold(trim(substr(line[l], 1, RLENGTH))))
            sub(/^ *[^ ]+/, "", line[l])
        }
        if (is_list)
            put(indent "\t" prose(trim(line[l])))
    }
    put(is_list ? "" : indent "```\n")
}

# A declaration in bold, with the names of its parameters in italics.
function signature(text,    done, before, word, after) {
    while (match(text, /[ *][a-z0-9_]+([,)[]| \/\*[^*]*\*\/)/)) {
        before = substr(text, 1, RSTART)
        after = substr(text, RSTART + 1)
        match(after, /^[a-z0-9_]+/)
        done = done bold(before) italic(substr(after, 1, RLENGTH))
        text = substr(after, RLENGTH + 1)
        if (match(text, /^ \/\*[^*]*\*\//)) {
            done = done escaped(substr(text, 1, RLENGTH))
            text = substr(text, RLENGTH + 1)
        }
    }
    return done bold(text)
}

function put_prototype(text,    count, piece, p, line, indent) {
    if (match(text, /^[^,]*/) && RLENGTH > 68 && match(text, /\(/)) {
        put(bold(substr(text, 1, RSTART)))
        text = substr(text, RSTART + 1)
        indent = "\t"
    }
    count = split(text ";", piece, /, /)
    for (p = 1; p <= count; p++) {
        if (p > 1 && length(line piece[p]) > 64) {
            put(indent signature(line) (indent == "" ? "" : "++"))
            indent = "\t"
            line = ""
        }
        line = line (line == "" ? "" : " ") piece[p] (p < count ? "," : "")
    }
    put(indent signature(line) "\n")
}

# What stands over an item's text.
function heading(i,    text, count, piece, p) {
    text = code[i]
    if (kind[i] == "constant")
        return bold(name[i])
    if (kind[i] == "macro") {
        match(text, /^#define [A-Z0-9_]+(\([^)]*\))?/)
        return bold(substr(text, 9, RLENGTH - 8)) " =" escaped(substr(text, RLENGTH + 1))
    }
    if (kind[i] != "function")
        return signature(text)
    sub(/^[^(]*\(/, "", text)
    gsub(/ \/\*[^*]*\*\/|\)\([^)]*\)|\)$/, "", text)
    count = text == "void" ? 0 : split(text, piece, /, /)
    text = ""
    for (p = 1; p <= count; p++)
        text = text (p > 1 ? ", " : "") italic(declared(piece[p]))
    return bold(name[i]) "(" text ")"
}

function is_member(i) {
    return kind[i] == "field" || kind[i] == "constant"
}

function is_plain_close(i) {
    return kind[i] == "function" && name[i] ~ /_close$/ && above[i] beside[i] == ""
}

function shares_entry(first, i) {
    if (!joined[i] || kind[i] != kind[first] || beside[i - 1] beside[i] != "")
        return 0
    return is_member(i) ? above[first] == "" : !is_plain_close(i) && name[first] !~ /_close$/
}

# Items that share a comment share an entry. Returns the item after them.
function put_entry(first,    i, indent, last) {
    indent = is_member(first) ? "\t" : ""
    last = first
    if (is_plain_close(first))
        above[first] = "Closes the handle, which may be NULL."
    while (shares_entry(first, last + 1))
        last++
    for (i = first; i <= last; i++)
        put(indent heading(i) (i < last ? "++" : ""))
    put_comment(above[first], indent "\t")
    put_comment(beside[last], indent "\t")
    if (above[first] beside[last] == "" && (is_member(first) || !is_member(last + 1)))
        put("")
    return last + 1
}

function put_description(i, end) {
    while (i < end) {
        if (kind[i] == "constant" && above[i] != "" && beside[i] != "") {
            put_comment(above[i], "\t")
            above[i] = ""
        }
        if (kind[i] != "note") {
            i = put_entry(i)
        } else if (gsub(/^---- | ----$/, "", above[i])) {
            put("## " above[i++] "\n")
        } else {
            put_comment(above[i++], "")
        }
    }
}

function put_link(title,    file) {
    file = out "/man3/" title ".3"
    print ".so man3/" page ".3" >file
    close(file)
}

# Takes the summary and the archive out of the comment that opens a header.
function read_opening(i,    text) {
    text = above[i]
    archive = page == "fabosd-ofi" ? page : "fabosd"
    if (match(text, /link[ \n](lib)?fabosd-topo/))
        archive = "fabosd-topo"
    sub(/[ \n]Part[ \n]of[ \n]<fabosd\.h>[^.]*\./, "", text)
    match(text " ", /\.[ \n]/)
    summary = substr(text, 1, RSTART - 1)
    above[i] = substr(text, RSTART + 2)
    sub(/^\n/, "", above[i])
    gsub(/\n/, " ", summary)
    if (summary ~ /^[A-Z][a-z ]/)
        summary = tolower(substr(summary, 1, 1)) substr(summary, 2)
}

function put_part(first, end,    i, names) {
    page = page_of(header[first])
    read_opening(first)
    parts = parts bold(page) "(3)\n\t" escaped(summary) "\n\n"
    see_also = ""
    for (i = first; i < end; i++) {
        if (kind[i] == "function") {
            names = names ", " name[i]
            put_link(name[i])
        }
    }
    start_page(page, 3)
    put("# NAME\n\n" escaped(page names " - " summary) "\n")
    put("# LIBRARY\n\n_lib" archive ".a_ (*pkg-config --cflags --libs " archive "*)\n")
    put("# SYNOPSIS\n\n" bold("#include <" (page == "fabosd-ofi" ? page : "fabosd") ".h>") "\n")
    for (i = first; i < end; i++) {
        if (kind[i] == "function")
            put_prototype(code[i])
    }
    put("# DESCRIPTION\n")
    put_description(first, end)
    if (page != "fabosd-ofi")
        put("# RETURN VALUE\n\nUnless stated above, 0 or a count, or a negated _errno_ value.\n" \
            "*fabosd*(7) has the rules for results, options, timeouts, threads and handles.\n")
    put("# SEE ALSO\n\n*fabosd*(7)" see_also)
    end_page()
}

# The overview takes its rules from <fabosd.h>, and its list of parts from the other headers.
function put_overview(rules,    line) {
    start_page("fabosd", 7)
    while ((getline line <overview) > 0) {
        if (line == "@RULES@")
            put_display(substr(rules, match(rules, /\n[A-Z][a-z]+  /)), "")
        else
            put(line == "@PARTS@" ? parts : line)
    }
    end_page()
}

END {
    for (i = 1; i <= items; i++) {
        if (kind[i] == "function")
            home[name[i]] = page_of(header[i])
    }
    for (first = 1; first <= items; first = i) {
        for (i = first; header[i] == header[first]; i++)
            continue
        if (header[first] ~ /(^|\/)fabosd\.h$/)
            rules = above[first]
        else
            put_part(first, i)
    }
    put_overview(rules)
}
