/* What the contract suites cannot ask of every system. */
#include "peer/common.h"
#include "shm/segments.h"

#include <freebsd_model.h>

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

TEST(feature_checks_find_what_bsd_offers)
{
    CHECK_STR(fabosd_os_name(), "generic");
    CHECK(layer_has("pollset-kqueue") && layer_has("peer-watching") && layer_has("link-speed"));
}

TEST(speed_that_32_bits_cannot_hold_is_unknown)
{
    if (!(loopback()->flags & FABOSD_NETIF_RUNNING))
        test_skip("the loopback interface is down");
    freebsd_model.baudrate = 2500000000;
    CHECK_EQ(loopback()->bits_per_second, 2500000000);
    freebsd_model.baudrate = UINT32_MAX;
    CHECK_EQ(loopback()->bits_per_second, FABOSD_NETIF_SPEED_UNKNOWN);
}

TEST(poll_backend_refuses_what_poll_could_not_wait_for)
{
    enum {
        LIMIT = 10239
    };
    struct rlimit files;
    CHECK_OK(getrlimit(RLIMIT_NOFILE, &files));
    files.rlim_cur = LIMIT + 64;
    if (setrlimit(RLIMIT_NOFILE, &files) != 0)
        test_skip("needs more descriptors than the hard limit allows");
    struct fabosd_pollset *set = NULL;
    CHECK_OK(fabosd_pollset_open(&set, &(struct fabosd_pollset_opts){.backend = FABOSD_POLL_POLL}));
    const int idle = pair_open(SOCK_STREAM).to;
    for (int i = 0; i < LIMIT; i++)
        CHECK_OK(fabosd_pollset_add(set, dup(idle), FABOSD_IN, NULL));
    CHECK_EQ(fabosd_pollset_add(set, idle, FABOSD_IN, NULL), -ENOSPC);
    CHECK_OK(fabosd_pollset_add(set, idle, 0, NULL));
    CHECK_EQ(fabosd_pollset_mod(set, idle, FABOSD_IN, NULL), -ENOSPC);
    CHECK_EQ(fabosd_pollset_wait(set, &(struct fabosd_event){0}, 1, 1), 0);
    fabosd_pollset_close(set);
}

TEST(segments_descriptor_is_always_ready)
{
    static const enum fabosd_poll_backend backends[] = {FABOSD_POLL_POLL, FABOSD_POLL_KQUEUE};
    struct fabosd_shm *shm = create(NULL);
    for (size_t i = 0; i < COUNT(backends); i++) {
        struct fabosd_pollset *set = NULL;
        struct fabosd_event event;
        CHECK_OK(fabosd_pollset_open(&set, &(struct fabosd_pollset_opts){.backend = backends[i]}));
        CHECK_OK(fabosd_pollset_add(set, fabosd_shm_fd(shm), FABOSD_IN, NULL));
        CHECK_EQ(fabosd_pollset_wait(set, &event, 1, 0), 1);
        CHECK_EQ(event.events, FABOSD_IN);
        fabosd_pollset_close(set);
    }
    fabosd_shm_close(shm);
}

TEST(name_has_at_most_30_bytes)
{
    char path[32];
    (void)snprintf(path, sizeof path, "%031d", (int)getpid());
    CHECK_OK(try_create(path + 1, SIZE, NULL));
    CHECK_EQ(try_create(path, SIZE, NULL), -ENAMETOOLONG);
    CHECK_EQ(try_attach(path, NULL), -ENAMETOOLONG);
    CHECK_EQ(fabosd_shm_remove(path, FABOSD_SHM_FORCE), -ENAMETOOLONG);
}

/* Release 1.0.0 stored the inode as the system gave it. */
static void forget_identity(void)
{
    size_t length = 0;
    uint8_t *bytes = map_plainly(name, &length);
    memset(bytes + length - TRAILER + INODE_AT, 0, 8);
    CHECK_OK(munmap(bytes, length));
}

TEST(segment_of_release_1_0_is_spared_attached_and_removed)
{
    struct fabosd_shm *old = create(NULL);
    CHECK_OK(fabosd_shm_remove(name, FABOSD_SHM_FORCE));
    struct fabosd_shm *successor = create(OPTS(.flags = FABOSD_SHM_KEEP));
    fill(successor);
    fabosd_shm_close(successor);
    forget_identity();

    fabosd_shm_close(old);
    check_intact(name);
    CHECK_OK(fabosd_shm_remove(name, 0));
    CHECK(!exists(name));
}
