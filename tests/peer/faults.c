/* Failures of the calls underneath. */
#include "support/faults.h"
#include "peer/common.h"

#include <stdlib.h>
#include <string.h>

TEST(interrupted_and_spurious_transfers_are_repeated)
{
    const struct pair pair = pair_open(SOCK_STREAM);
    fault_fail("sendmsg", 0, 3, EINTR);
    send_copies(pair, 2);
    CHECK_EQ(fault_stop(), 4);
    fault_fail("recvmsg", 0, 3, EINTR);
    CHECK_EQ(receive_and_close(pair, 8, 2, 0), 3);
    CHECK_EQ(fault_stop(), 4);
    send_copies(pair, 2);
    fault_fail("recvmsg", 0, 3, EAGAIN);
    CHECK_EQ(receive_and_close(pair, 8, 2, FABOSD_FOREVER), 3);
    CHECK_EQ(fault_stop(), 4);
}

/* Without a pidfd, a look at a process is a read. */
static int fail_each_look(const char *call, const char *path)
{
    (void)path;
    return strcmp(call, "poll") == 0 || strcmp(call, "pread") == 0 ? ENOMEM : 0;
}

TEST(failed_wait_is_not_taken_for_a_timeout_or_a_death)
{
    fault_fail("poll", 0, -1, ENOMEM);
    CHECK_EQ(receive_and_close(pair_open(SOCK_STREAM), 8, 1, FABOSD_FOREVER), -ENOMEM);
    struct fabosd_peer *peer = NULL;
    fault_set_hook(fail_each_look);
    const int before = count_open_fds();
    CHECK_EQ(fabosd_peer_open(&peer, getpid()), layer_has("peer-watching") ? -ENOMEM : -ENOSYS);
    CHECK_EQ(count_open_fds(), before);
    fault_stop();
}

TEST(interrupted_look_still_sees_a_death)
{
    const struct subject subject = subject_start(NULL);
    subject_kill(&subject);
    fault_fail(fabosd_peer_fd(subject.peer) >= 0 ? "poll" : "pread", 0, 2, EINTR);
    CHECK_OK(fabosd_peer_wait(subject.peer, 0));
    CHECK_EQ(fault_stop(), 3);
    subject_finish(&subject);
}

TEST(interrupted_look_is_not_taken_for_a_hangup)
{
    struct fabosd_listener *listener = NULL;
    struct fabosd_channel *channel = NULL;
    struct fabosd_peer *undisturbed = NULL;
    struct fabosd_peer *peer = NULL;
    CHECK_OK(fabosd_listener_open(&listener, NULL));
    CHECK_OK(fabosd_channel_connect(&channel, fabosd_listener_name(listener)));
    const int expected = fabosd_channel_peer(&undisturbed, channel);
    CHECK(expected == 0 ||
          (expected == -ENOSYS && !(layer_has("peer-watching") && sockets_tell_pid())));
    fault_fail("poll", 1, 1, EINTR); /* the first looks at the process, the second at the channel */
    CHECK_EQ(fabosd_channel_peer(&peer, channel), expected);
    fault_stop();
    fabosd_peer_close(peer);
    fabosd_peer_close(undisturbed);
    fabosd_channel_close(channel);
    fabosd_listener_close(listener);
}

TEST(open_without_memory_or_descriptors_leaves_nothing)
{
    struct fabosd_peer *peer = NULL;
    const int before = count_open_fds();
    fault_fail("malloc", 0, 1, ENOMEM);
    CHECK_EQ(fabosd_peer_open(&peer, getpid()), -ENOMEM);
    fault_stop();
    leave_descriptors(0);
    const int rc = fabosd_peer_open(&peer, getpid());
    leave_descriptors(-1);
    CHECK_EQ(rc, layer_has("peer-watching") ? -EMFILE : -ENOSYS);
    CHECK(peer == NULL);
    CHECK_EQ(count_open_fds(), before);
}

TEST(listing_fails_whole_rather_than_short)
{
    static const struct {
        const char *call;
        int skip, error;
    } faults[] = {{"getifaddrs", 0, EMFILE},
                  {"if_nametoindex", 0, EMFILE},
                  {"calloc", 0, ENOMEM},
                  {"calloc", 1, ENOMEM}};
    for (size_t i = 0; i < COUNT(faults); i++) {
        struct fabosd_netif *list = NULL;
        fault_fail(faults[i].call, faults[i].skip, 1, faults[i].error);
        CHECK_EQ(fabosd_netif_list(&list), -faults[i].error);
        fault_stop();
        CHECK(list == NULL);
    }
}

TEST(listing_outlasts_signals_and_vanishing_interfaces)
{
    struct fabosd_netif *list = NULL;
    fault_fail("getifaddrs", 0, 2, EINTR);
    CHECK(loopback()->index > 0);
    CHECK_EQ(fault_stop(), 3);
    fault_fail("if_nametoindex", 0, -1, ENODEV);
    CHECK_EQ(fabosd_netif_list(&list), 0);
    fault_stop();
    free(list);
}
