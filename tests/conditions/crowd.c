/* Many more processes than CPUs, all after the same thing. */
#include "shm/isolate.h"
#include "shm/segments.h"

enum {
    CROWD = 256
};

static void keep_to_two_cpus(void)
{
    struct fabosd_cpuset cpus;
    if (fabosd_cpus_bound(&cpus, 0) != 0)
        return;
    while (fabosd_cpuset_count(&cpus) > 2)
        CHECK_OK(fabosd_cpuset_remove(&cpus, fabosd_cpuset_last(&cpus)));
    CHECK_OK(fabosd_bind_thread(0, &cpus, 0, NULL));
}

static size_t size;

static bool open_creates(struct fabosd_shm **out)
{
    bool created = false;
    CHECK_OK(fabosd_shm_open(out, name, size, NULL, &created));
    CHECK_EQ(((char *)fabosd_shm_addr(*out))[size - 1], 0);
    return created;
}

/* An emulated machine takes a smaller crowd and a smaller segment. */
static int crowd_size(void)
{
    return RACERS + test_rounds(CROWD - RACERS);
}

TEST(all_open_one_large_segment)
{
    size = (size_t)test_rounds(1024) * MIB;
    if (layer_uses("linux/shm.c"))
        isolate_tmpfs(size + MIB);
    else
        size /= 256;
    keep_to_two_cpus();
    CHECK_EQ(race_among(crowd_size(), open_creates), 1);
    CHECK(!exists(name));
}

TEST(all_replace_one_stale_segment)
{
    skip_unless_layer_has("shm-recovery");
    size = SIZE;
    make_orphan(name, NULL);
    keep_to_two_cpus();
    CHECK_EQ(race_among(crowd_size(), open_creates), 1);
    CHECK(!exists(name));
}

/* A system may let fewer wait than the crowd is large, and has an error for that. */
static bool connects(struct fabosd_shm **out)
{
    struct fabosd_channel *channel = NULL;
    const int rc = fabosd_channel_connect(&channel, name + 1);
    CHECK(rc == 0 || rc == -EAGAIN || rc == -ECONNREFUSED);
    fabosd_channel_close(channel);
    *out = NULL;
    return rc == 0;
}

TEST(all_connect_to_a_listener_that_is_busy)
{
    struct fabosd_listener *listener = NULL;
    CHECK_OK(fabosd_listener_open(&listener, name + 1));
    keep_to_two_cpus();
    CHECK(race_among(crowd_size(), connects) >= RACERS);
    fabosd_listener_close(listener);
}
