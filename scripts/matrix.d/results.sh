# shellcheck shell=bash disable=SC2154 # scripts/matrix sets the shared variables
# A leg's results are the lines "VERDICT NAME" in $results. The verdict is passed, failed, skipped
# or not-run.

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

# not_run REASON: ends a leg that needs what no script can install. It neither passes nor fails.
not_run() {
    record not-run "$1"
    exit 0
}

# skip_patterns LIST: the lines of skips/LIST, in which a line "@OTHER" stands for another list.
skip_patterns() {
    local line
    while IFS= read -r line || [[ -n $line ]]; do
        case $line in
        '' | '#'*) ;;
        @*) skip_patterns "${line#@}" ;;
        *) echo "$line" ;;
        esac
    done <"$parts/skips/$1"
}

# record_tests LIST [PREFIX]: takes over lines "VERDICT TEST [REASON]" from the standard input.
# A skip fails unless "TEST: REASON" matches a shell pattern of skips/LIST, or of skips/common.
record_tests() {
    local list=$1 prefix=${2-} patterns verdict test reason pattern
    patterns=$(
        skip_patterns common
        [[ ! -e $parts/skips/$list ]] || skip_patterns "$list"
    )
    mapfile -t patterns <<<"$patterns"
    while read -r verdict test reason; do
        if [[ $verdict != skipped ]]; then
            record "$verdict" "$prefix$test${reason:+ $reason}"
            continue
        fi
        for pattern in "${patterns[@]}"; do
            # shellcheck disable=SC2053 # the list holds patterns
            if [[ "$test: $reason" == $pattern ]]; then
                record skipped "$prefix$test: $reason"
                continue 2
            fi
        done
        record failed "$prefix$test: $reason (a skip that skips/$list does not expect)"
    done
}

# record_ctest FOLDER COMMAND...: COMMAND runs the tests of that build, and takes CTest's options.
# The expected skips are those of the list $skips, which by default has the leg's name.
record_ctest() {
    local report=$1/results.xml status=0
    shift
    rm -f "$report"
    "$@" --output-on-failure --no-tests=error -R "${only:-.}" --output-junit "$report" |
        sed -E '/^ +Start +[0-9]+:| Passed +[0-9.]+ sec$|Skipped|^The following tests did|^$/d' ||
        status=$?
    awk -f "$parts/junit.awk" "$report" | record_tests "${skips:-$leg}"
    ((status == 0)) || grep -q '^failed' "$results"
}

# count VERDICT LEG...
count() {
    local verdict=$1 leg
    shift
    for leg; do
        cat "$out/$leg.results"
    done | grep -c "^$verdict " || true
}

# summarize LEG...: prints what failed or did not run, the table and the totals.
# The status is 1 if anything failed, and else 77 if nothing passed.
summarize() {
    local leg what row='%-20s %-54s %6s %6s %7s %7s\n'
    for leg; do
        sed -n "s/^failed /FAILED in $leg: /p; s/^not-run /NOT RUN: $leg: /p" "$out/$leg.results"
    done
    # shellcheck disable=SC2059 # one format for the heading and the rows
    {
        printf "$row" leg proof passed failed skipped seconds
        for leg; do
            (($(count not-run "$leg") == 0)) && what=${proof[$leg]} || what="NOT RUN"
            printf "$row" "$leg" "$what" "$(count passed "$leg")" "$(count failed "$leg")" \
                "$(count skipped "$leg")" "$(<"$out/$leg.seconds")"
        done
    }
    echo "$(count passed "$@") passed, $(count failed "$@") failed, $(count skipped "$@") skipped"
    (($(count failed "$@") == 0)) || return 1
    (($(count passed "$@") > 0)) || return 77
}
