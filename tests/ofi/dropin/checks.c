/* What an application sees of libfabric's OS layer. */
#include "ofi/dropin/fabric.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <rdma/fi_errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char sent[MIB];
static char received[MIB];

/* Drives an endpoint, and returns whether an operation completed. */
static bool completed(const struct endpoint *endpoint, struct fi_cq_msg_entry *entry)
{
    const ssize_t count = fi_cq_read(endpoint->cq, entry, 1);
    CHECK(count == 1 || count == -FI_EAGAIN);
    (void)sched_yield();
    return count == 1;
}

static void transfer(const struct endpoint *from, const struct endpoint *to, fi_addr_t address,
                     size_t size)
{
    struct fi_cq_msg_entry send;
    struct fi_cq_msg_entry receive;
    uint64_t seed = size + 1;
    for (size_t i = 0; i < size; i++)
        sent[i] = (char)(1 + random_below(&seed, 127));
    memset(received, 0, sizeof received);
    CHECK_OK(fi_recv(to->ep, received, sizeof received, NULL, FI_ADDR_UNSPEC, NULL));

    ssize_t rc;
    while ((rc = fi_send(from->ep, sent, size, NULL, address, NULL)) == -FI_EAGAIN)
        CHECK(!completed(from, &send) && !completed(to, &receive));
    CHECK_OK(rc);
    for (int done = 0; done < 2;)
        done += completed(from, &send) + completed(to, &receive);
    CHECK_EQ(receive.len, size);
    CHECK_OK(memcmp(received, sent, size));
}

static void exchange_over(const char *provider)
{
    struct fabric fabric = fabric_open(provider, FI_PROGRESS_MANUAL);
    struct endpoint a = endpoint_open(&fabric);
    struct endpoint b = endpoint_open(&fabric);
    const fi_addr_t to_b = endpoint_introduce(&a, &b);
    const fi_addr_t to_a = endpoint_introduce(&b, &a);
    const size_t sizes[] = {0, 1, 4 * KIB, MIB};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        transfer(&a, &b, to_b, sizes[i]);
        transfer(&b, &a, to_a, sizes[i]);
    }
    endpoint_close(&a);
    endpoint_close(&b);
    fabric_close(&fabric);
}

TEST(messages_cross_the_tcp_provider)
{
    exchange_over("tcp;ofi_rxm");
}

TEST(messages_cross_the_sockets_provider)
{
    exchange_over("sockets");
}

static int open_named_av(struct fid_av **av, const struct fabric *fabric, uint64_t flags)
{
    char name[32];
    (void)snprintf(name, sizeof name, "fabosd av %ld", (long)getpid());
    struct fi_av_attr attr = {.type = FI_AV_TABLE, .count = 8, .name = name, .flags = flags};
    return fi_av_open(fabric->domain, &attr, av, NULL);
}

TEST(named_address_vector_survives_a_readers_close)
{
    struct fabric fabric = fabric_open("sockets", FI_PROGRESS_MANUAL);
    const struct sockaddr_in peer = {
        .sin_family = AF_INET, .sin_port = htons(4711), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct fid_av *writer = NULL;
    struct fid_av *reader = NULL;
    fi_addr_t address = FI_ADDR_NOTAVAIL;
    CHECK_OK(open_named_av(&writer, &fabric, 0));
    CHECK_EQ(fi_av_insert(writer, &peer, 1, &address, 0, NULL), 1);

    for (int readers = 0; readers < 2; readers++) {
        struct sockaddr_in found = {0};
        size_t size = sizeof found;
        CHECK_OK(open_named_av(&reader, &fabric, FI_READ));
        CHECK_OK(fi_av_lookup(reader, address, &found, &size));
        CHECK_EQ(found.sin_port, peer.sin_port);
        CHECK_OK(fi_close(&reader->fid));
    }
    CHECK_OK(fi_close(&writer->fid));
    CHECK_EQ(open_named_av(&reader, &fabric, FI_READ), -FI_EINVAL);
    fabric_close(&fabric);
}

static int count_threads_bound_to(int cpu)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    CHECK(tasks != NULL);
    for (const struct dirent *task; (task = readdir(tasks)) != NULL;) {
        const pid_t tid = (pid_t)strtol(task->d_name, NULL, 10);
        cpu_set_t cpus;
        if (tid > 0 && sched_getaffinity(tid, sizeof cpus, &cpus) == 0)
            count += CPU_COUNT(&cpus) == 1 && CPU_ISSET(cpu, &cpus);
    }
    CHECK_OK(closedir(tasks));
    return count;
}

TEST(pe_affinity_binds_the_progress_thread)
{
    struct fabosd_cpuset cpus;
    CHECK_OK(fabosd_cpus_bound(&cpus, 0));
    const int cpu = fabosd_cpuset_nth(&cpus, 1);
    if (cpu < 0)
        test_skip("needs two CPUs");
    char list[32];
    (void)snprintf(list, sizeof list, "%d,1020-1023:2", cpu);
    CHECK_OK(setenv("FI_SOCKETS_PE_AFFINITY", list, 1));

    struct fabric fabric = fabric_open("sockets", FI_PROGRESS_AUTO);
    while (count_threads_bound_to(cpu) == 0)
        (void)poll(NULL, 0, 1);
    CHECK_EQ(count_threads_bound_to(cpu), 1);
    fabric_close(&fabric);
}

TEST(counter_wait_lasts_its_500_ms)
{
    struct fabric fabric = fabric_open("sockets", FI_PROGRESS_AUTO);
    struct fi_cntr_attr attr = {.events = FI_CNTR_EVENTS_COMP, .wait_obj = FI_WAIT_UNSPEC};
    struct fid_cntr *counter = NULL;
    CHECK_OK(fi_cntr_open(fabric.domain, &attr, &counter, NULL));
    const int64_t start = fabosd_clock_ns();
    CHECK_EQ(fi_cntr_wait(counter, 1, 500), -FI_ETIMEDOUT);
    const int64_t waited = fabosd_clock_ns() - start;
    (void)printf("waited %.3f ms\n", (double)waited / 1e6);
    CHECK(waited >= FABOSD_MSEC(500));
    CHECK_OK(fi_close(&counter->fid));
    fabric_close(&fabric);
}
