# shellcheck shell=bash disable=SC2154 # scripts/matrix sets the shared variables
# A leg's results are the lines "passed NAME", "failed NAME" and "skipped NAME" in $results.

# record VERDICT NAME
record() {
    echo "$1 $2" >>"$results"
}

# check NAME COMMAND...: a step that counts as one test.
check() {
    local name=$1
    shift
    if "$@"; then
        record passed "$name"
    else
        record failed "$name"
    fi
}

# record_junit FILE: takes over the results of a CTest run.
record_junit() {
    sed -nE 's/^\s*<testcase name="([^"]*)".* status="([a-z]*)".*/\2 \1/p' "$1" |
        sed -E 's/^run/passed/; s/^fail/failed/; s/^(notrun|disabled)/skipped/' >>"$results"
}

# count VERDICT LEG...
count() {
    local verdict=$1 leg
    shift
    for leg; do
        cat "$out/$leg.results"
    done | grep -c "^$verdict " || true
}

# summarize LEG...: prints the failures and the table. Fails if anything failed.
summarize() {
    local leg row='%-14s %-56s %6s %6s %7s %7s\n'
    echo
    for leg; do
        sed -n "s/^failed /FAILED in $leg: /p" "$out/$leg.results"
    done
    # shellcheck disable=SC2059 # one format for the heading and the rows
    {
        printf "$row" leg proof passed failed skipped seconds
        for leg; do
            printf "$row" "$leg" "${proof[$leg]}" "$(count passed "$leg")" \
                "$(count failed "$leg")" "$(count skipped "$leg")" "$(<"$out/$leg.seconds")"
        done
    }
    echo "$(count passed "$@") passed, $(count failed "$@") failed, $(count skipped "$@") skipped"
    (($(count failed "$@") == 0))
}
