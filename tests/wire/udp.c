/* Wireup on real sockets, on loopback. */
#include "udp_end.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define ZEROS_10 ":00:00:00:00:00:00:00:00:00:00"
#define NO_SCOPE ":00:00:00:00"

static const char *text_of(struct fabosd_wire_address address)
{
    static char text[FABOSD_OCTETS_TEXT_SIZE(sizeof address.bytes)];
    CHECK(fabosd_octets_format(address.bytes, address.size, text, sizeof text) > 0);
    return text;
}

static void swap_the_longest_addresses(const char *local)
{
    static const uint8_t data[FABOSD_WIRE_DATA_MAX];
    const int fds = count_open_fds();
    struct end a = {0};
    struct end b = {0};
    end_open(&a, local);
    end_open(&b, local);
    uint64_t wire;
    const struct fabosd_wire_opts opts = {.data = data, .size = sizeof data};
    CHECK_OK(fabosd_wire_connect(&wire, a.wireup, &b.address, 0, &opts));
    CHECK_EQ(fabosd_wireup_progress(a.wireup), 0);
    struct fabosd_event event;
    CHECK_EQ(fabosd_pollset_wait(b.set, &event, 1, FABOSD_FOREVER), 1);
    CHECK(event.context == b.wireup && (fcntl(event.fd, F_GETFD) & FD_CLOEXEC));

    pump(&a, &b, &a.seen[FABOSD_WIRE_ESTABLISHED], 1);
    CHECK(a.size == sizeof data && b.size == sizeof data);
    end_close(&a);
    pump(&b, &b, &b.seen[FABOSD_WIRE_CLOSED], 1);
    fabosd_wireup_close(b.wireup);
    CHECK_EQ(fabosd_pollset_get(&event, b.set, event.fd), -ENOENT);
    fabosd_pollset_close(b.set);
    CHECK_EQ(count_open_fds(), fds);
}

TEST(udp_over_ipv4)
{
    swap_the_longest_addresses(NULL);
}

TEST(udp_over_ipv6)
{
    swap_the_longest_addresses("06:00:00" ZEROS_10 ":00:00:00:00:00:01" NO_SCOPE);
}

static const char *converted(const char *ip, size_t size)
{
    struct sockaddr_in6 v6 = {
        .sin6_family = AF_INET6, .sin6_port = htons(0x1234), .sin6_scope_id = 0x0102};
    struct fabosd_wire_address address;
    CHECK_EQ(inet_pton(AF_INET6, ip, &v6.sin6_addr), 1);
    const int rc = fabosd_wire_address_from_sockaddr(&address, (struct sockaddr *)&v6, size);
    return rc == 0 ? text_of(address) : strerror(-rc);
}

TEST(golden_bytes_of_addresses)
{
    const size_t size = sizeof(struct sockaddr_in6);
    CHECK_STR(converted("::ffff:10.1.2.3", size), "04:12:34:0a:01:02:03");
    CHECK_STR(converted("fd00::5", size), "06:12:34:fd:00" ZEROS_10 ":00:00:00:05" NO_SCOPE);
    CHECK_STR(converted("fe80::5", size), "06:12:34:fe:80" ZEROS_10 ":00:00:00:05:00:00:01:02");
    CHECK_STR(converted("fd00::5", size - 1), strerror(EINVAL));

    struct fabosd_wire_address address;
    struct sockaddr_in v4 = {
        .sin_family = AF_INET, .sin_port = htons(0x1234), .sin_addr = {htonl(0x0a010203)}};
    CHECK_OK(fabosd_wire_address_from_sockaddr(&address, (struct sockaddr *)&v4, sizeof v4));
    CHECK_STR(text_of(address), "04:12:34:0a:01:02:03");
    v4.sin_family = AF_UNIX;
    CHECK_EQ(fabosd_wire_address_from_sockaddr(&address, (struct sockaddr *)&v4, sizeof v4),
             -EAFNOSUPPORT);
}

/* With no progress, nothing is sent to any of these. */
TEST(an_address_that_names_no_peer_is_refused)
{
    static const char *const bad[] = {"04:00:00:7f:00:00:01",
                                      "04:12:34:00:00:00:00",
                                      "04:12:34:e0:00:00:01",
                                      "04:12:34:ff:ff:ff:ff",
                                      "04:12:34:7f:00:00",
                                      "05:12:34:7f:00:00:01",
                                      "06:12:34:fe:80" ZEROS_10 ":00:00:00:05" NO_SCOPE,
                                      "06:12:34:ff:02" ZEROS_10 ":00:00:00:01" NO_SCOPE};
    struct end a = {0};
    end_open(&a, NULL);
    CHECK(memcmp(a.address.bytes + 3, "\x7f\0\0\1", 4) == 0);
    uint64_t wire;
    struct fabosd_wire_address address;
    for (size_t i = 0; i < COUNT(bad); i++) {
        address = address_of(bad[i]);
        CHECK_EQ(fabosd_wire_connect(&wire, a.wireup, &address, 0, NULL), -EINVAL);
    }
    address = address_of("06:12:34" ZEROS_10 ":00:00:00:00:00:01" NO_SCOPE);
    CHECK_EQ(fabosd_wire_connect(&wire, a.wireup, &address, 0, NULL), -EAFNOSUPPORT);

    struct fabosd_wireup *other = NULL;
    CHECK_EQ(fabosd_wireup_open_udp(&other, a.set, &a.address, NULL), -EADDRINUSE);
    address.size--;
    CHECK_EQ(fabosd_wireup_open_udp(&other, a.set, &address, NULL), -EINVAL);
    CHECK(other == NULL && end_stats(&a).sent == 0);
    end_close(&a);
}

TEST(empty_and_overlong_datagrams_are_counted_on_a_socket)
{
    /* Cut to the longest size, this would be a valid HELLO. */
    static const uint8_t bytes[2000] = {'f', 'b', 'w', 'u', 1, 1, 1, [31] = 1, [50] = 4, 156};
    static const size_t sizes[] = {0, 1, FABOSD_WIRE_DATAGRAM_MAX + 1, sizeof bytes,
                                   FABOSD_WIRE_DATAGRAM_MAX};
    struct end a = {0};
    end_open(&a, NULL);
    struct sockaddr_in to = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    memcpy(&to.sin_port, a.address.bytes + 1, 2);
    const int fd = socket(AF_INET, SOCK_DGRAM, 0);
    for (size_t i = 0; i < COUNT(sizes); i++)
        CHECK_EQ(sendto(fd, bytes, sizes[i], 0, (struct sockaddr *)&to, sizeof to), sizes[i]);
    while (end_stats(&a).received < COUNT(sizes)) {
        struct fabosd_event event;
        CHECK(fabosd_pollset_wait(a.set, &event, 1, FABOSD_FOREVER) >= 0);
        CHECK_EQ(fabosd_wireup_progress(a.wireup), 0);
    }
    CHECK(end_stats(&a).malformed == 4 && end_stats(&a).half_open == 1);
    CHECK_OK(close(fd));
    end_close(&a);
}

TEST(a_burst_of_connects_survives_socket_overruns_and_the_cap)
{
    const int count = test_rounds(1000) + 1000;
    struct end a = {0};
    struct end b = {.opts.half_open_max = 64};
    end_open(&a, NULL);
    end_open(&b, NULL);
    struct pollfd fds[2];
    CHECK_EQ(fabosd_pollset_snapshot(b.set, fds, 2, NULL), 2);
    /* This holds more datagrams than the cap and fewer than the burst, on Linux and the BSDs. */
    CHECK_OK(setsockopt(fds[1].fd, SOL_SOCKET, SO_RCVBUF, &(int){60000}, sizeof(int)));

    uint64_t wire;
    for (int tag = 0; tag < count; tag++)
        CHECK_OK(fabosd_wire_connect(&wire, a.wireup, &b.address, (uint64_t)tag, NULL));
    while (end_stats(&a).sent < (uint64_t)count)
        CHECK_EQ(fabosd_wireup_progress(a.wireup), 0);
    pump(&a, &b, &a.seen[FABOSD_WIRE_ESTABLISHED], count);
    CHECK(end_stats(&b).no_room > 0 && end_stats(&b).received < end_stats(&a).sent);
    CHECK(b.seen[FABOSD_WIRE_REQUESTED] == count && end_stats(&b).wires == (uint32_t)count);
    end_close(&b);
    end_close(&a);
    CHECK(a.seen[FABOSD_WIRE_CLOSED] == count && b.seen[FABOSD_WIRE_CLOSED] == count);
}

static void close_inherited(void *arg)
{
    struct end *end = arg;
    end_close(end);
    CHECK_EQ(end->seen[FABOSD_WIRE_CLOSED], 0);
}

TEST(a_forked_child_closes_its_copy_unheard)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    struct end a = {.opts.lock = fabosd_lock_from_mutex(&mutex)};
    struct end b = {0};
    end_open(&a, NULL);
    end_open(&b, NULL);
    uint64_t wire;
    CHECK_OK(fabosd_wire_connect(&wire, a.wireup, &b.address, 0, NULL));
    pump(&a, &b, &a.seen[FABOSD_WIRE_ESTABLISHED], 1);
    CHECK_OK(pthread_mutex_lock(&mutex));
    child_finish(child_start(close_inherited, &a));
    CHECK_OK(pthread_mutex_unlock(&mutex));

    CHECK_OK(fabosd_wire_connect(&wire, b.wireup, &a.address, 1, NULL));
    CHECK(fabosd_wireup_progress(b.wireup) >= 0);
    struct fabosd_event event;
    while (fabosd_pollset_wait(a.set, &event, 1, FABOSD_FOREVER) == 0)
        continue;
    pump(&a, &b, &b.seen[FABOSD_WIRE_ESTABLISHED], 2);
    CHECK_EQ(b.seen[FABOSD_WIRE_CLOSED], 0);
    end_close(&a);
    end_close(&b);
}

TEST(a_closed_descriptor_keeps_its_registration_when_the_socket_gets_its_number)
{
    struct end a = {0};
    struct end b = {0};
    end_open(&a, NULL);
    end_open(&b, NULL);
    fabosd_wireup_close(a.wireup);
    int closed[2];
    CHECK_OK(pipe(closed));
    for (size_t i = 0; i < COUNT(closed); i++)
        CHECK_OK(fabosd_pollset_add(a.set, closed[i], FABOSD_IN, closed));
    CHECK_OK(close(closed[0]) | close(closed[1]));

    CHECK_OK(fabosd_wireup_open_udp(&a.wireup, a.set, NULL, &a.opts));
    for (size_t i = 0; i < COUNT(closed); i++) {
        struct fabosd_event event;
        CHECK_OK(fabosd_pollset_get(&event, a.set, closed[i]));
        CHECK(event.context == closed);
        CHECK_OK(fabosd_pollset_del(a.set, closed[i]));
    }
    uint64_t wire;
    CHECK_OK(fabosd_wire_connect(&wire, a.wireup, &b.address, 0, NULL));
    pump(&a, &b, &a.seen[FABOSD_WIRE_ESTABLISHED], 1);
    end_close(&a);
    end_close(&b);
}
