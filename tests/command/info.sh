# shellcheck shell=sh disable=SC2154 # harness.sh sets the variables

# feature NAME true|false, in the JSON report.
feature() {
    has out "{\"name\":\"$1\",\"available\":$2,"
}

test_features_follow_the_os_layer() {
    exits 0 info --json
    has out "\"os\":\"$os\""
    feature pollset-poll true
    feature shm true
    feature descriptor-passing true
    feature interfaces true
    case $os in
    linux) feature binding true && feature pollset-epoll true && feature pollset-kqueue false ;;
    freebsd) feature binding true && feature pollset-epoll false && feature pollset-kqueue true ;;
    generic) feature binding false && feature shm-recovery false && has out '"bound":null' ;;
    esac
    lacks out '"available":false,"detail":""'
}

test_spinning_is_reported_and_needs_epoll() {
    exits 0 info --json
    has out '{"name":"pollset-spin",'
    FABOSD_POLL_BACKEND=poll
    export FABOSD_POLL_BACKEND
    exits 0 info --json
    has out '{"name":"pollset-spin","available":false,"detail":"needs epoll and io_uring'
}

test_text_report_has_each_part() {
    exits 0 info
    for part in "$os layer" "CPUs online" "KiB" "pollset-poll " "FABOSD_LOG=off"; do
        has out "$part"
    done
}

test_bad_setting_is_reported_by_name() {
    FABOSD_POLL_BACKEND=$(printf 'x\033\377')
    export FABOSD_POLL_BACKEND
    exits 0 info
    has err 'FABOSD_POLL_BACKEND is "x\x1b\xff"'
    lacks out "$escape"
    exits 0 info --json
    has out '"value":"x\u001B\uFFFD","valid":false'
}

test_memory_monitors_say_why_they_do_not_work() {
    FABOSD_LOG=debug
    export FABOSD_LOG
    exits 0 info --json
    feature memmon-manual true
    feature memmon-hooks false
    has err "memory monitor: trying uffd"
    has err "memory monitor: no hooks: "
    has out '"name":"FABOSD_MEMMON_UFFD"'
    if [ "$os" = linux ]; then
        lacks out '"name":"memmon-uffd","available":false,"detail":"not built in"'
    else
        has out '"name":"memmon-uffd","available":false,"detail":"not built in"'
    fi
}
