# shellcheck shell=sh
# examples/wires between two network namespaces, "left" and "right", joined by a veth pair. Each
# lasts as long as a process that this test owns.

PATH=$PATH:/usr/sbin:/sbin

entrance() {
    echo "nsenter --net=/proc/$(cat "$1.pid")/ns/net"
}

# on SIDE COMMAND...
on() {
    command=$(entrance "$1")
    shift
    $command "$@"
}

# start_on SIDE WHO ARGUMENT...
start_on() {
    # shellcheck disable=SC2034 # for start
    inside=$(entrance "$1")
    shift
    start "$@"
}

# configure SIDE NUMBER
configure() {
    on "$1" ip -batch - <<END
address add 10.9.0.$2/24 dev $1
address add fd09::$2/64 dev $1 nodad
address add fe80::$2/64 dev $1 nodad
link set $1 up
END
}

is_up() {
    on "$1" ip link show "$1" | grep -q 'state UP'
}

make_network() {
    for tool in ip nft nsenter unshare; do
        command -v $tool >/dev/null || skip "needs $tool"
    done
    unshare --net true 2>/dev/null || skip "needs the right to make a network namespace"
    unshare --net ip link add type veth 2>/dev/null || skip "needs veth devices"
    unshare --net nft add table inet test 2>/dev/null || skip "needs nftables in the kernel"
    for side in left right; do
        unshare --net sleep 100 &
        echo $! >$side.pid
        eventually grep -q sleep /proc/$!/comm
    done
    # The indexes differ, so that one side's scope id means nothing to the other.
    on left ip link add left index 11 type veth peer name right index 22 netns "$(cat right.pid)"
    configure left 1
    configure right 2
    eventually is_up left
    eventually is_up right
}

# drop SIDE HOOK MATCH: drops UDP on its way in, or on its way out, which makes sending fail.
drop() {
    on "$1" nft -f - <<END
table inet test {
    chain $2 {
        type filter hook $2 priority 0
        meta l4proto udp $3 counter drop
    }
}
END
}

# has_dropped SIDE: at least ten datagrams.
has_dropped() {
    on "$1" nft list ruleset | grep -q 'packets [1-9][0-9]'
}

# connect IP: a listener on the left at that address, and a caller on the right.
connect() {
    start_on left listener -t 600 -l "$1"
    start_on right caller -t 600 "$(address_of listener)"
    says listener established
    says caller established
}

# Every other datagram fails to leave the right, and every third is lost on its way in.
loss() {
    make_network
    drop right output 'numgen inc mod 2 == 0'
    drop right input 'numgen inc mod 3 == 0'
    connect "$1"
    eventually has_dropped right
    on right nft flush ruleset
    signal INT caller
    exits caller 0
    says listener closed
    events listener 'established closed'
}

partition() {
    make_network
    connect "$1"
    drop left input ''
    drop left output ''
    says listener 'timed out'
    says caller 'timed out'
    exits caller 1
    # A connect that begins during the partition gets through when that ends.
    start_on right again -t 20000 "$(address_of listener)"
    eventually has_dropped left
    on left nft flush ruleset
    says again established
}

# The kernel then answers with ICMP errors, which are only loss.
killed_peer() {
    make_network
    connect "$1"
    signal KILL listener
    exits listener 137
    says caller 'timed out'
    exits caller 1
}

restart() {
    make_network
    start_on left listener -l "$1" -p 7000
    start_on right caller -t 1500 "$(address_of listener)"
    says caller established
    signal KILL listener
    exits listener 137
    start_on left successor -l "$1" -p 7000
    says caller 'peer restarted'
    events caller 'established peer'
}

# wildcard ANY FIRST SECOND: routing picks one source for both, so one of them tests the answer's.
wildcard() {
    make_network
    on left ip address add 10.9.0.3/24 dev left
    on left ip address add fd09::3/64 dev left nodad
    start_on left listener -l "$1" -p 7000
    says listener 0
    start_on right first "$2"
    start_on right second "$3"
    says first "established $2"
    says second "established $3"
    signal INT listener
    exits first 0
    exits second 0
}

test_loss_ipv4() { loss 10.9.0.1; }
test_loss_ipv6() { loss fd09::1; }
test_partition_ipv4() { partition 10.9.0.1; }
test_partition_ipv6() { partition fd09::1; }
test_killed_peer_ipv4() { killed_peer 10.9.0.1; }
test_killed_peer_ipv6() { killed_peer fd09::1; }
test_restart_ipv4() { restart 10.9.0.1; }
test_restart_ipv6() { restart fd09::1; }

zeros=00:00:00:00:00:00:00:00:00:00:00:00:00

test_wildcard_ipv4() {
    wildcard 0.0.0.0 04:1b:58:0a:09:00:01 04:1b:58:0a:09:00:03
}

test_wildcard_ipv6() {
    wildcard :: "06:1b:58:fd:09:$zeros:01:00:00:00:00" "06:1b:58:fd:09:$zeros:03:00:00:00:00"
}

test_link_local_scopes() {
    make_network
    start_on left listener -l fe80::1%left -p 7000
    says listener "06:1b:58:fe:80:$zeros:01:00:00:00:0b"
    start_on right caller -l fe80::2%right "$(address_of listener)"
    says caller "established 06:1b:58:fe:80:$zeros:01:00:00:00:16"

    # Between wildcards, the caller names its own interface.
    start_on left anywhere -l :: -p 7001
    says anywhere 06
    start_on right scoped "06:1b:59:fe:80:$zeros:01:00:00:00:16"
    says scoped established
}
