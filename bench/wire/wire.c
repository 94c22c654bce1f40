/* Wireup between two UDP sockets on loopback. One thread drives both ends, as it does for TCP, so a
 * figure is the work of both sides. */
#include "harness.h"

#include <fabosd.h>

#include <arpa/inet.h>
#include <malloc.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    ADDRESS_SIZE = 64,
    TCP_BATCH = 256 /* two descriptors each, within the usual limit */
};

static const uint64_t one = 1, thousand = 1000, ten_thousand = 10000;
static const uint64_t just_grown = 8193; /* the tables have doubled, and are half empty */
static const uint8_t fabric_address[ADDRESS_SIZE];
static const struct fabosd_wire_opts our_side = {.data = fabric_address, .size = ADDRESS_SIZE};

static struct fabosd_pollset *set;
static struct fabosd_wireup *client, *server;
static uint64_t established, ended;

static void on_event(void *arg, const struct fabosd_wire_event *event)
{
    (void)arg;
    if (event->kind == FABOSD_WIRE_REQUESTED)
        BENCH_CHECK(fabosd_wire_accept(event->wireup, event->wire, &our_side) == 0);
    else if (event->kind == FABOSD_WIRE_ESTABLISHED && event->size == ADDRESS_SIZE)
        established++;
    else
        ended++;
}

static void open_pair(int64_t timeout_ns)
{
    const struct fabosd_wireup_opts opts = {
        .on_event = on_event, .on_request = on_event, .timeout_ns = timeout_ns};
    established = ended = 0;
    BENCH_CHECK(fabosd_pollset_open(&set, NULL) == 0);
    BENCH_CHECK(fabosd_wireup_open_udp(&client, set, NULL, &opts) == 0);
    BENCH_CHECK(fabosd_wireup_open_udp(&server, set, NULL, &opts) == 0);
}

static void close_pair(const void *arg)
{
    (void)arg;
    BENCH_CHECK(ended == 0);
    fabosd_wireup_close(client);
    fabosd_wireup_close(server);
    fabosd_pollset_close(set);
}

/* Starts that many connects at once, and returns when both ends of each are up. */
static void connect_all(uint64_t wires)
{
    const struct fabosd_wire_address address = fabosd_wireup_address(server);
    const uint64_t first = established / 2;
    uint64_t wire;
    for (uint64_t tag = first; tag < first + wires; tag++)
        BENCH_CHECK(fabosd_wire_connect(&wire, client, &address, tag, &our_side) == 0);
    while (established < 2 * (first + wires)) {
        (void)fabosd_wireup_progress(client);
        (void)fabosd_wireup_progress(server);
        BENCH_CHECK(ended == 0);
    }
}

static double time_burst(const void *arg, uint64_t count)
{
    int64_t total = 0;
    while (count-- > 0) {
        open_pair(0);
        const int64_t start = fabosd_clock_ns();
        connect_all(*(const uint64_t *)arg);
        total += fabosd_clock_ns() - start;
        close_pair(NULL);
    }
    return (double)total;
}

/* ---- Beside TCP: a batch of connections, one after another. Closing is not timed. ---- */

static double time_wires(const void *arg, uint64_t count)
{
    int64_t total = 0;
    while (count-- > 0) {
        open_pair(0);
        const int64_t start = fabosd_clock_ns();
        for (int i = 0; i < TCP_BATCH; i++)
            connect_all(1);
        total += fabosd_clock_ns() - start;
        close_pair(arg);
    }
    return (double)total;
}

static void pass_address(int from, int to)
{
    uint8_t received[ADDRESS_SIZE];
    BENCH_CHECK(send(from, fabric_address, ADDRESS_SIZE, 0) == ADDRESS_SIZE);
    BENCH_CHECK(recv(to, received, ADDRESS_SIZE, MSG_WAITALL) == ADDRESS_SIZE);
}

static int64_t time_tcp_batch(int listener, const struct sockaddr_in *address)
{
    int fds[2 * TCP_BATCH];
    const int64_t start = fabosd_clock_ns();
    for (int i = 0; i < 2 * TCP_BATCH; i += 2) {
        fds[i] = socket(AF_INET, SOCK_STREAM, 0);
        BENCH_CHECK(connect(fds[i], (const struct sockaddr *)address, sizeof *address) == 0);
        fds[i + 1] = accept(listener, NULL, NULL);
        pass_address(fds[i], fds[i + 1]);
        pass_address(fds[i + 1], fds[i]);
    }
    const int64_t elapsed = fabosd_clock_ns() - start;
    /* A reset leaves no ports in TIME_WAIT to slow down the next batch. */
    const struct linger reset = {.l_onoff = 1};
    for (int i = 0; i < 2 * TCP_BATCH; i++) {
        (void)setsockopt(fds[i], SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
        (void)close(fds[i]);
    }
    return elapsed;
}

static double time_tcp(const void *arg, uint64_t count)
{
    (void)arg;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    BENCH_CHECK(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 8) == 0);
    BENCH_CHECK(getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    int64_t total = 0;
    while (count-- > 0)
        total += time_tcp_batch(listener, &address);
    (void)close(listener);
    return (double)total;
}

/* ---- At rest ---- */

static void bring_up_idle(const void *arg)
{
    open_pair(FABOSD_MSEC(3600 * 1000));
    connect_all(*(const uint64_t *)arg);
}

static void idle(const void *arg, uint64_t count)
{
    (void)arg;
    while (count-- > 0)
        BENCH_CHECK(fabosd_wireup_progress(server) == 0 && fabosd_wireup_next_deadline(server) > 0);
}

static size_t heap_in_use(void)
{
    const struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

/* With the allocator's overhead, and with the copy of its address that an accepting end still has.
 */
static double heap_bytes(const void *arg, uint64_t count)
{
    const size_t before = heap_in_use();
    bring_up_idle(arg);
    const size_t used = heap_in_use() - before;
    close_pair(NULL);
    return (double)used * (double)count;
}

void bench_rows(void)
{
    bench_row(&(struct bench_row){
        .name = "Wireup: connect 10,000 at once, per wire",
        .count = 1,
        .contenders = {
            {.name = "fabosd", .arg = &ten_thousand, .measure = time_burst, .per = 10000},
            {.name = "fabosd at 1,000",
             .arg = &thousand,
             .measure = time_burst,
             .per = 1000,
             .within = 1.5}}});
    bench_row(&(struct bench_row){
        .name = "Wireup: connect, accept and swap 64-byte addresses",
        .contenders = {{.name = "fabosd", .measure = time_wires, .per = TCP_BATCH},
                       {.name = "TCP", .measure = time_tcp, .per = TCP_BATCH}}});
    bench_row(&(struct bench_row){.name = "Wireup: idle progress with 10,000 wires",
                                  .contenders = {{.name = "fabosd",
                                                  .arg = &ten_thousand,
                                                  .setup = bring_up_idle,
                                                  .teardown = close_pair,
                                                  .run = idle},
                                                 {.name = "fabosd with 1",
                                                  .arg = &one,
                                                  .setup = bring_up_idle,
                                                  .teardown = close_pair,
                                                  .run = idle,
                                                  .within = 1.2}}});
    bench_row(&(struct bench_row){
        .name = "Wireup: heap for one end of a wire",
        .unit = BENCH_BYTES,
        .limited = true,
        .limit = 512,
        .contenders = {
            {.name = "fabosd", .arg = &just_grown, .measure = heap_bytes, .per = 2 * 8193}}});
}
