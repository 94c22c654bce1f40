# Reads the kernel's preprocessed headers and then src/linux/abi.h, and writes a static assertion
# for each copy. A copy that is newer than the headers is only named, in a comment.

function assert(condition, what) {
    printf "_Static_assert(%s, \"%s differs from the kernel's\");\n", condition, what
}

function is_newer(line,    version) {
    if (!match(line, /Linux [0-9]+[.][0-9]+/))
        return 0
    split(substr(line, RSTART + 6, RLENGTH - 6), version, ".")
    return version[1] * 65536 + version[2] * 256 > version_code
}

# Returns the kernel's name for a copy, or "" if these headers are too old to have it.
function original(copy,    name) {
    name = substr(copy, length("fabosd__") + 1)
    if (("__" name) in known)
        return "__" name
    if ((name in known) || !is_newer($0))
        return name
    print "/* not compared: " name " */"
    return ""
}

NR == FNR {
    if ($2 == "LINUX_VERSION_CODE")
        version_code = $3
    for (i = split($0, words, /[^A-Za-z0-9_]+/); i > 0; i--)
        known[words[i]]
    next
}

/^#define FABOSD__[A-Za-z0-9_]+ / {
    if ((name = original($2)) != "")
        assert($2 " == " name, name)
    next
}

/^struct fabosd__[a-z0-9_]+ [{]/ {
    ours = "struct " $2
    if ((theirs = original($2)) != "")
        assert("sizeof(" ours ") == sizeof(struct " theirs ")", "the size of " theirs)
    next
}

ours != "" && /^};/ {
    ours = ""
    next
}

ours != "" && /^    [^,;(]+;( *\/[*].*)?$/ {
    field = $0
    sub(/(\[.*\])?;.*/, "", field)
    sub(/.*[ *]/, "", field)
    name = match($0, /\/[*] = [a-z0-9_.]+/) ? substr($0, RSTART + 5, RLENGTH - 5) : field
    if (theirs != "" && field !~ /^unused/)
        assert("SAME_FIELD(" ours ", " field ", struct " theirs ", " name ")", theirs "." name)
    next
}

!/^($| *\/[*]| +[*]|#(if|else|endif|include)|#define FABOSD(_LINUX_ABI_H|__NEW_CALL))/ {
    print "#error line " FNR " of abi.h has a form that cannot be compared"
}
