# shellcheck shell=sh
# Runs libfabric's fi_pingpong. Source this first: fi_pingpong listens on every address, so the
# calling script starts again in a network namespace that has only loopback.

if [ "${FABOSD_ONLY_LOOPBACK:-}" != $$ ]; then
    PATH=$PATH:/usr/sbin:/sbin
    for tool in fi_pingpong ip ss unshare; do
        command -v $tool >/dev/null || { echo "SKIP: needs $tool" && exit 77; }
    done
    for how in --net "--net --map-root-user"; do
        # shellcheck disable=SC2086 # a list of options
        if unshare $how ip link set lo up 2>/dev/null; then
            FABOSD_ONLY_LOOPBACK=$$ exec unshare $how sh "$0" "$@"
        fi
    done
    echo "SKIP: needs a network namespace"
    exit 77
fi
ip link set lo up

port=20000

# pingpong SERVER_PREFIX CLIENT_PREFIX OPTION...: leaves the client's table in $table.
# A prefix is a command such as "taskset -c 0", or empty.
# shellcheck disable=SC2034,SC2086
pingpong() {
    server_prefix=$1 client_prefix=$2
    shift 2
    port=$((port + 1))
    timeout 100 $server_prefix fi_pingpong -e rdm -B $port "$@" >/dev/null &
    server=$!
    until ss -Hltn "sport = :$port" | grep -q .; do
        kill -0 $server || return 1
        sleep 0.01
    done
    table=$(timeout 100 $client_prefix fi_pingpong -e rdm -P $port "$@" 127.0.0.1) || {
        kill $server
        return 1
    }
    wait $server
}
