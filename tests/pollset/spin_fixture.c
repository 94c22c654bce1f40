#include "pollset/spin_fixture.h"

#include <stdio.h>
#include <string.h>

struct watched open_watched(void)
{
    const struct watched watched = {open_set(), open_pair()};
    watch(watched.set, watched.pair.near, FABOSD_IN);
    return watched;
}

void expect_byte_at_once(const struct watched *watched)
{
    put_byte(watched->pair.far);
    for (int i = 0; i < 2; i++) {
        struct fabosd_event event;
        CHECK_EQ(fabosd_pollset_wait(watched->set, &event, 1, 0), 1);
        CHECK_EQ(event.fd, watched->pair.near);
    }
    take_byte(watched->pair.near);
}

void expect_ring(const struct watched *watched)
{
    spin_idly(watched->set, SPINS_TO_ARM);
    expect_byte_at_once(watched);
    spin_idly(watched->set, SPINS_TO_ARM);
    CHECK(fabosd_pollset_spins(watched->set));
}

static void *take_over(void *watched)
{
    expect_ring(watched);
    return NULL;
}

void take_over_and_exit(struct watched *watched)
{
    pthread_t thread;
    CHECK_OK(pthread_create(&thread, NULL, take_over, watched));
    CHECK_OK(pthread_join(thread, NULL));
}

int count_rings(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    CHECK(maps != NULL);
    int count = 0;
    for (char line[512]; fgets(line, sizeof line, maps) != NULL;)
        count += strstr(line, "[aio]") != NULL;
    CHECK_OK(fclose(maps));
    return count;
}
