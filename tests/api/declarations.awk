# Follows man/headers.awk. Prints each public declaration as a line for uses.c.

# The type of item i: its declaration without comments and without any names.
function type_of(i,    text) {
    text = code[i]
    gsub(/ \/\*[^*]*\*\/|^typedef |^static inline /, "", text)
    text = text ";"
    while (match(text, /[ *][a-z_][a-z0-9_]*[][,();]/))
        text = substr(text, 1, RSTART) "@" substr(text, RSTART + RLENGTH - 1)
    gsub(/ ?@|;/, "", text)
    return text
}

# A macro with a parameter is frozen by its value for 3. The version may move.
function print_macro(i,    value, call) {
    match(code[i], /^#define [A-Z0-9_]+(\([^)]*\))?/)
    call = substr(code[i], 9, RLENGTH - 8)
    value = substr(code[i], RLENGTH + 2)
    if (call ~ /^FABOSD_VERSION_/)
        value = call
    if (match(call, /\([a-z_]+\)/)) {
        gsub("[(]" substr(call, RSTART + 1, RLENGTH - 2) "[)]", "(3)", value)
        sub(/\(.*/, "(3)", call)
    }
    print "MACRO(" call ", " value ")"
}

END {
    for (i = 1; i <= items; i++) {
        if (kind[i] == "struct" || kind[i] == "enum") {
            parent = name[i]
            previous = ""
            value = -1
        } else if (kind[i] == "field") {
            print (previous == "" ? "FIRST_FIELD(" parent : "FIELD(" parent ", " previous) ", " \
                name[i] ", " type_of(i) ")"
            previous = name[i]
        } else if (kind[i] == "constant") {
            if (match(code[i], / = /))
                value = substr(code[i], RSTART + 3)
            else
                value = value ~ /^-?[0-9]+$/ ? value + 1 : previous " + 1"
            print "CONSTANT(" parent ", " name[i] ", " value ")"
            previous = name[i]
        } else if (kind[i] == "macro") {
            print_macro(i)
        } else if (kind[i] == "opaque") {
            print "HANDLE(" name[i] ")"
        } else if (kind[i] == "function" || kind[i] == "typedef") {
            print toupper(kind[i]) "(" name[i] ", " type_of(i) ")"
        } else if (kind[i] == "unknown") {
            print header[i] ": cannot read: " code[i] >"/dev/stderr"
            exit 1
        }
    }
}
