# Turns CTest's JUnit report into lines "VERDICT TEST [REASON]". A test gives the reason for its
# skip in a line "SKIP: REASON". One that CTest could not start is reported as a skip without one.

function attribute(name,    value) {
    value = $0
    sub(".* " name "=\"", "", value)
    sub(/".*/, "", value)
    return value
}

function unescaped(text) {
    gsub(/&lt;/, "<", text)
    gsub(/&gt;/, ">", text)
    gsub(/&quot;/, "\"", text)
    gsub(/&amp;/, "\\&", text)
    return text
}

/^[ \t]*<testcase / {
    test = attribute("name")
    status = attribute("status")
    reason = ""
}

/^([ \t]*<system-out>)?SKIP: / {
    reason = substr($0, index($0, "SKIP: ") + length("SKIP: "))
    sub(/<\/system-out>$/, "", reason)
}

/^[ \t]*<\/testcase>/ {
    if (status == "run")
        print "passed", test
    else if (status == "fail")
        print "failed", test
    else
        print "skipped", test, unescaped(reason)
}
