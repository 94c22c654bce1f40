# shellcheck shell=sh disable=SC2154 # harness.sh sets the variables

# bindings_are LIST...: the distinct bindings among the subject's threads.
bindings_are() {
    exits 0 show --json "$pid"
    found=$(grep -o '"cpus":"[^"]*"' out | cut -d '"' -f 4 | sort -u | xargs)
    [ "$found" = "$(printf '%s\n' "$@" | sort -u | xargs)" ] || fail "the bindings are: $found"
}

test_process_that_keeps_starting_threads_is_rebound() {
    needs thread-listing
    needs_two_cpus
    start_subject churn
    for position in 0 1 0 1; do
        prints "" set "+$position" "$pid"
        bindings_are "$(./fabosd calc "+$position")"
    done
    stop_subject
}

test_tid_rebinds_one_thread() {
    needs thread-listing thread-naming
    needs_two_cpus
    start_subject idle
    tid=$(./fabosd show "$pid" | awk '$3 == "idle-1" { print $2 }')
    prints "" set --tid "$tid" +1 "$pid"
    bindings_are "$(./fabosd calc all)" "$(./fabosd calc +1)"
    has out "{\"tid\":$tid,\"name\":\"idle-1\",\"cpus\":\"$(./fabosd calc +1)\""
    refuses 1 "process $$ has no thread $tid" set --tid "$tid" +0 $$
    stop_subject
}

test_failure_changes_nothing() {
    needs thread-listing
    needs_two_cpus
    start_subject churn
    refuses 1 "cannot bind to CPU 8191: process $pid may use" set "$(./fabosd calc +0),8191" "$pid"
    bindings_are "$(./fabosd calc all)"
    exits 0 set --best-effort "$(./fabosd calc +0),8191" "$pid"
    has err "dropped CPU 8191"
    bindings_are "$(./fabosd calc +0)"
    stop_subject
    refuses 1 "No such process" set +0 "$pid"
}

test_wrong_usage_exits_2() {
    refuses 2 "both CPUS and PID" set 0
    refuses 2 "PID is '0'" set 0 0
    refuses 2 "PID is '12abc'" set 0 12abc
}
