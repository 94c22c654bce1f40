# shellcheck shell=sh
# examples/wires, as a user meets it.

# connect ARGUMENT...: a listener and a caller, both with these arguments.
connect() {
    start listener "$@"
    start caller "$@" "$(address_of listener)"
    says listener established
    says caller established
}

test_events_reach_a_pipe_at_once_and_sigint_closes_the_wires() {
    start listener -t 60000
    address=$(address_of listener)
    [ "${address#04:??:??:}" = 7f:00:00:01 ] || fail "$address is not loopback"
    start first -t 60000 "$address"
    start second -t 60000 " $(echo "$address" | tr a-f A-F)$(printf '\r')"
    says first "established $address data "
    says second "established $address data "
    signal INT first
    exits first 0
    says first closed
    says listener closed
    signal INT listener
    exits listener 0
    exits second 0
    says second closed
}

test_a_restart_on_the_same_port_is_reported() {
    connect -t 60000
    port=$((0x$(grep established listener.out | cut -d: -f2,3 | tr -d :)))
    signal KILL caller
    exits caller 137
    start successor -t 60000 -p $port "$(address_of listener)"
    says listener 'peer restarted'
    says successor established
}

test_an_unanswered_connect_is_a_timeout_and_a_failure() {
    start listener
    address=$(address_of listener)
    signal STOP listener
    start caller -t 50 "$address"
    exits caller 1
    says caller 'timed out'
}

# refuses PATTERN ARGUMENT...
refuses() {
    pattern=$1
    shift
    status=0
    wires "$@" >refused.out 2>refused.err || status=$?
    if [ $status != 2 ] || [ -s refused.out ] || ! grep -q -e "$pattern" refused.err; then
        fail "status $status for $*"
    fi
}

test_bad_arguments_get_a_clear_error() {
    refuses 'offset 7: expected a hex digit' 04:12:3g:7f:00:00:01
    refuses 'offset 0' ''
    refuses 'offset 1: expected 7 octets' ' 0a:1b:ff'
    refuses 'offset 17: expected 7 octets' 04:12:34:7f:00:00
    refuses 'offset 20: expected 7 octets' 04:12:34:7f:00:00:01:00
    refuses "not one listener's address" 04:00:00:7f:00:00:01
    refuses '--listen: expected a numeric' -l example
    refuses '--port' -p 65536
    refuses '--timeout' -t 5s
    refuses usage 04 04
    wires --help | grep -q '^usage' || fail "no help"
}

# The context switches and CPU ticks of a process.
activity() {
    pid=$(cat "$1.pid")
    awk '/ctxt_switches/ { n += $2 } END { printf "%d ", n }' "/proc/$pid/status"
    awk '{ print $14 + $15 }' "/proc/$pid/stat"
}

test_by_default_it_sleeps_and_a_silent_peer_times_out_within_5_seconds() {
    [ -r /proc/uptime ] || skip "needs Linux's /proc"
    start idle
    connect
    says idle 04:
    signal STOP caller
    before=$(tr -d . </proc/uptime | cut -d' ' -f1)
    eventually grep -q 'State:.*sleeping' "/proc/$(cat idle.pid)/status"
    idle_before=$(activity idle)
    says listener 'timed out'
    elapsed=$(($(tr -d . </proc/uptime | cut -d' ' -f1) - before))
    [ $elapsed -le 500 ] || fail "it took $elapsed hundredths of a second"
    [ "$(activity idle)" = "$idle_before" ] || fail "an idle listener woke up"
    [ "$(activity listener | cut -d' ' -f2)" -le 20 ] || fail "a waiting listener spun"
}
