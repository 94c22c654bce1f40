# Reads public headers, as clang-format lays them out, for an awk program that follows this one.
# Item i, from 1 to `items`, has:
#
#   kind[i]    note (a comment on its own), macro, function, typedef, opaque, struct, field, enum,
#              constant, or unknown
#   name[i]    what it declares
#   code[i]    its declaration on one line, without the final ";", "," or "{"
#   above[i]   the comment before it, in lines
#   beside[i]  the comment after it
#   joined[i]  1 if it follows the last item with no blank line or comment between
#   header[i]  its file

function trim(text) {
    gsub(/^ +| +$/, "", text)
    return text
}

function add(its_kind, its_name, its_code) {
    kind[++items] = its_kind
    name[items] = its_name
    code[items] = its_code
    above[items] = comment
    beside[items] = remark
    joined[items] = adjacent && comment == ""
    header[items] = reading
    comment = remark = ""
    adjacent = 1
}

# The name in "int name", "char name[8]", "int name(void)" or "void (*name)(void)".
function declared(text) {
    sub(/\(\*/, " ", text)
    sub(/[][()].*/, "", text)
    sub(/.*[ *]/, "", text)
    return text
}

function add_declaration(text,    word) {
    split(text, word, /[ (]+/)
    if (word[1] == "#define")
        add("macro", word[2], text)
    else if (inside == "enum")
        add("constant", word[1], text)
    else if (text ~ /[{}]/ || (text ~ /,/ && text !~ /\(/))
        add("unknown", "", text)
    else if (inside == "struct")
        add("field", declared(text), text)
    else if (word[1] == "typedef")
        add("typedef", declared(text), text)
    else if (text ~ /^struct fabosd_[a-z0-9_]+$/)
        add("opaque", word[2], text)
    else if (text !~ /^struct [a-z0-9_]+$/)
        add(text ~ /\)$/ ? "function" : "unknown", declared(text), text)
}

function end_note() {
    if (comment != "")
        add("note", "", "")
    adjacent = 0
}

FNR == 1 {
    end_note()
    reading = FILENAME
}

in_body {
    in_body = $0 != "}"
    next
}

in_comment || (pending == "" && /^ *\/\*/) {
    if (!in_comment && comment != "")
        end_note()
    in_comment = !sub(/ *\*\/$/, "")
    sub(/^ *\/?\* ?/, "")
    if (in_comment || $0 != "")
        comment = comment (comment == "" ? "" : "\n") $0
    next
}

/^$|^#define [A-Z_]+$|^extern "C"|^}$/ || (/^#/ && !/^#define/) {
    end_note()
    next
}

/^(struct|enum) [a-z0-9_]+ [{]$/ {
    inside = $1
    add($1, $2, $1 " " $2)
    next
}

/^};$/ {
    inside = ""
    next
}

# The body of an inline function ends its declaration.
/^[{]$/ {
    in_body = 1
    $0 = ";"
}

{
    continued = sub(/\\$/, "")
    pending = trim(pending " " $0)
    gsub(/  +/, " ", pending)
    if (continued || pending ~ /\/\*([^*]|\*[^\/])*$/)
        next
    text = pending
    if (match(text, /\/\*([^*]|\*[^\/])*\*\/$/)) {
        remark = trim(substr(text, RSTART + 2, RLENGTH - 4))
        gsub(/ \* /, " ", remark)
        text = trim(substr(text, 1, RSTART - 1))
    }
    if (text ~ /;$|^#/ || inside == "enum") {
        sub(/ ?[;,]$/, "", text)
        add_declaration(text)
        pending = ""
    }
    remark = ""
}
