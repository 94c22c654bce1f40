# Adds up frames along the call graph that stack.sh feeds it. A function counts as called wherever
# it is named, also through a table. That misses recursion, which clang-tidy reports, calls through
# a pointer that an earlier call has stored, and the true needs of other libraries. tests/sweep
# measures those.

BEGIN {
    CORE_BOUND = 16 * 1024
    TOPO_BOUND = 64 * 1024
    LIBC = 3 * 1024 # for what the deepest function calls; glibc's snprintf() takes about 2 KiB
}

# Drops the number from the name of a compiler's copy of a function, such as "scan.isra.0".
function plain(name) {
    gsub(/[.][0-9]+/, "", name)
    return name
}

function symbol_of(name) {
    sub(/[-+]0x[0-9a-f]+$/, "", name)
    sub(/^[.](text([.](unlikely|hot))?|data[.]rel([.]ro)?([.]local)?)[.]/, "", name)
    return plain(name)
}

# A name means the caller's own file first.
function resolve(file, name) {
    return (file, name) in frame ? file SUBSEP name : name in home ? home[name] SUBSEP name : ""
}

function depth(node,    parts, names, count, i, callee, below, deepest) {
    if (node in total)
        return total[node]
    split(node, parts, SUBSEP)
    if (node in active) {
        if (frame[node] > 0 && parts[1] !~ /fabosd-topo[.]dir/)
            complain(parts[2] " is recursive")
        return 0
    }
    active[node] = 1
    count = split(calls[node], names, " ")
    for (i = 1; i <= count; i++) {
        callee = resolve(parts[1], names[i])
        below = callee != "" && callee != node ? depth(callee) : 0
        if (below > deepest) {
            deepest = below
            onward[node] = callee
        }
    }
    delete active[node]
    return total[node] = frame[node] + deepest
}

function path(node,    parts) {
    split(node, parts, SUBSEP)
    return parts[2] " " frame[node] (node in onward ? " > " path(onward[node]) : "")
}

function complain(text) {
    print "FAILED: " text
    failed = 1
}

$1 == "OBJECT" { object = $2 }

$1 == "FRAME" {
    name = plain($2)
    if ($3 + 0 > frame[object, name] + 0)
        frame[object, name] = $3 + 0
    if (name ~ /^(fabosd|fi|ofi)_[a-z0-9_]*$/)
        home[name] = object
    if ($4 == "dynamic")
        complain(name " has a frame of no fixed size")
}

$1 == "RELOCATION" {
    section = substr($4, 2, length($4) - 3)
    caller = section ~ /^[.](text|data[.]rel)[.]/ ? symbol_of(section) : ""
    frame[object, caller] += 0
    if (caller ~ /^fabosd__/ && section ~ /^[.]data/)
        home[caller] = object
}

$2 ~ /^R_/ && caller != "" {
    calls[object, caller] = calls[object, caller] " " symbol_of($3)
}

END {
    for (name in home) {
        if (name ~ /^fabosd__/)
            continue
        node = home[name] SUBSEP name
        need = depth(node) + LIBC
        bound = home[name] ~ /fabosd-topo[.]dir/ ? TOPO_BOUND : CORE_BOUND
        if (need > bound)
            complain(need " bytes, over " bound ": " path(node))
        else
            print need " bytes: " path(node)
    }
    if (path(resolve("", "fabosd_bind_string")) !~ / > /)
        complain("the call graph could not be read")
    exit failed
}
