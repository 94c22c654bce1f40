/* Linux's ways with sockets and interfaces. */
#include "peer/linux.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

TEST(full_descriptor_table_is_emfile_and_keeps_none)
{
    const struct pair pair = pair_open(SOCK_SEQPACKET);
    for (int spare = 0; spare <= 3; spare++) {
        send_copies(pair, 3);
        leave_descriptors(spare);
        CHECK_EQ(receive_and_close(pair, 8, 3, 0), spare < 3 ? -EMFILE : 3);
        leave_descriptors(-1);
    }
}

TEST(credentials_and_pidfds_neither_crowd_out_descriptors_nor_leak)
{
    const struct pair pair = pair_open(SOCK_SEQPACKET);
    const int on = 1;
    CHECK_OK(setsockopt(pair.to, SOL_SOCKET, SO_PASSCRED, &on, sizeof on));
    (void)setsockopt(pair.to, SOL_SOCKET, 76, &on, sizeof on); /* SO_PASSPIDFD, from Linux 6.5 */
    send_copies(pair, FABOSD_FDS_MAX);
    CHECK_EQ(receive_and_close(pair, 8, FABOSD_FDS_MAX, 0), 3);
}

TEST(datagram_socket_that_was_shut_down_ends_the_wait)
{
    const struct pair pair = pair_open(SOCK_DGRAM);
    CHECK_OK(shutdown(pair.to, SHUT_RD));
    CHECK_EQ(receive_and_close(pair, 8, 1, FABOSD_FOREVER), -EPIPE);
}

static const uint32_t *pretended_megabits;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker's names */
int __real_ioctl(int fd, unsigned long request, ...);
int __wrap_ioctl(int fd, unsigned long request, struct ifreq *about)
{
    if (pretended_megabits == NULL || (uint32_t)request != 0x8946) /* SIOCETHTOOL */
        return __real_ioctl(fd, request, about);
    const uint16_t halves[] = {(uint16_t)*pretended_megabits,
                               (uint16_t)(*pretended_megabits >> 16)};
    memcpy((char *)about->ifr_data + 12, &halves[0], 2);
    memcpy((char *)about->ifr_data + 28, &halves[1], 2);
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

TEST(pretended_drivers_speeds_are_scaled_or_unknown)
{
    static const uint32_t megabits[] = {0, UINT16_MAX, UINT32_MAX, 10, 400000};
    static const int64_t bits[] = {-1, -1, -1, 10000000, 400000000000};
    if (!(loopback()->flags & FABOSD_NETIF_RUNNING))
        test_skip("the loopback interface is down");
    for (size_t i = 0; i < COUNT(megabits); i++) {
        pretended_megabits = &megabits[i];
        CHECK_EQ(loopback()->bits_per_second, bits[i]);
    }
}

TEST(known_speeds_agree_with_sysfs)
{
    struct fabosd_netif *list = NULL;
    const int count = fabosd_netif_list(&list);
    CHECK(count > 0);
    for (int i = 0; i < count; i++) {
        char dir[64];
        int64_t megabits = 0;
        (void)snprintf(dir, sizeof dir, "/sys/class/net/%s", list[i].name);
        if (list[i].bits_per_second > 0 && fabosd_file_read_int(&megabits, dir, "speed") == 0)
            CHECK_EQ(list[i].bits_per_second, megabits * 1000000);
    }
    free(list);
}

static void configure_own_loopback(void *arg)
{
    (void)arg;
    if (unshare(CLONE_NEWNET) != 0)
        test_skip("needs the right to make a network namespace");
    pretended_megabits = &(uint32_t){1000};
    CHECK_EQ(loopback()->flags, FABOSD_NETIF_LOOPBACK);
    CHECK_EQ(loopback()->address_count, 0);
    CHECK_EQ(loopback()->bits_per_second, FABOSD_NETIF_SPEED_UNKNOWN);

    const int sock = socket(AF_INET, SOCK_DGRAM, 0);
    struct ifreq alias = {.ifr_name = "lo:1"};
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(0x7f010203)}};
    memcpy(&alias.ifr_addr, &address, sizeof address);
    CHECK_OK(ioctl(sock, SIOCSIFADDR, &alias));
    address.sin_addr.s_addr = htonl(0xfffff800);
    memcpy(&alias.ifr_netmask, &address, sizeof address);
    CHECK_OK(ioctl(sock, SIOCSIFNETMASK, &alias));

    const struct fabosd_netif *lo = loopback();
    const struct fabosd_netif_address expected = {AF_INET, 21, {127, 1, 2, 3}};
    CHECK_STR(lo->name, "lo");
    CHECK_EQ(lo->address_count, 1);
    CHECK_OK(memcmp(lo->addresses, &expected, sizeof expected));
}

TEST(interface_that_is_down_is_listed_and_owns_its_aliases)
{
    child_finish(child_start(configure_own_loopback, NULL));
}

static void add_labelled_address(const char *address, const char *label)
{
    const pid_t child = fork();
    if (child == 0) {
        (void)execlp("ip", "ip", "address", "add", address, "dev", "lo", "label", label, NULL);
        _exit(127);
    }
    int status = 0;
    CHECK_EQ(waitpid(child, &status, 0), child);
    if (WEXITSTATUS(status) == 127)
        test_skip("needs the program ip");
    CHECK_EQ(status, 0);
}

static void label_addresses(void *arg)
{
    static const char *const labels[] = {"lo", "lo:two", "lofloat", "lofloat", "lo_ten_letters"};
    (void)arg;
    if (unshare(CLONE_NEWNET) != 0)
        test_skip("needs the right to make a network namespace");
    for (size_t i = 0; i < COUNT(labels); i++) {
        char address[32];
        (void)snprintf(address, sizeof address, "192.0.2.%zu/32", i + 1);
        add_labelled_address(address, labels[i]);
    }
    const struct fabosd_netif *lo = loopback();
    CHECK_STR(lo->name, "lo");
    CHECK_EQ(lo->address_count, COUNT(labels));
    for (size_t i = 0; i < COUNT(labels); i++)
        CHECK_EQ(lo->addresses[i].bytes[3], i + 1);
}

TEST(address_stays_with_its_interface_whatever_its_label)
{
    child_finish(child_start(label_addresses, NULL));
}

static void send_past_the_limit(void *arg)
{
    const struct pair pair = pair_open(SOCK_SEQPACKET);
    const int fds[FABOSD_FDS_MAX] = {0};
    (void)arg;
    if (geteuid() == 0 && setuid(54321) != 0) /* root has no such limit */
        test_skip("needs the right to become another user");
    CHECK_OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}));
    ssize_t rc = 1;
    for (int i = 0; i < 8 && rc == 1; i++)
        rc = fabosd_fds_send(pair.from, "x", 1, fds, FABOSD_FDS_MAX, FABOSD_FOREVER);
    CHECK_EQ(rc, -EAGAIN);
    CHECK_EQ(fabosd_fds_send(pair.from, "x", 1, NULL, 0, 0), 1);
}

TEST(too_many_descriptors_on_their_way_is_eagain)
{
    child_finish(child_start(send_past_the_limit, NULL));
}
