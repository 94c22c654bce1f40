/* Listing and cleaning. */
#include "shm/isolate.h"
#include "shm/segments.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    STATES = FABOSD_SHM_UNREADABLE + 1
};

/* A segment in each state, named after it. */
struct zoo {
    char paths[STATES][48];
    struct peer live, held;
    int visits;
    int visits_of[STATES];
};

static void spoil(const char *path, size_t from_end)
{
    size_t length = 0;
    make_orphan(path, NULL);
    uint8_t *bytes = map_plainly(path, &length);
    bytes[length - from_end] = 200;
    CHECK_OK(munmap(bytes, length));
}

static void open_zoo(struct zoo *zoo)
{
    for (int state = 0; state < STATES; state++)
        (void)snprintf(zoo->paths[state], sizeof zoo->paths[state], "%s-%d", name, state);
    zoo->live = owner_start(zoo->paths[FABOSD_SHM_LIVE], NULL);
    zoo->held = owner_start(zoo->paths[FABOSD_SHM_UNFINISHED], OPTS(.flags = FABOSD_SHM_HOLD));
    make_orphan(zoo->paths[FABOSD_SHM_KEPT], OPTS(.flags = FABOSD_SHM_KEEP));
    make_orphan(zoo->paths[FABOSD_SHM_STALE], NULL);
    spoil(zoo->paths[FABOSD_SHM_UNPROVEN], TRAILER - PROOF_AT);
    spoil(zoo->paths[FABOSD_SHM_UNREADABLE], TRAILER - VERSION_AT);
    CHECK_OK(close(make_foreign(zoo->paths[FABOSD_SHM_FOREIGN], SIZE)));
}

/* Returns how many of the segments were still there. */
static int close_zoo(const struct zoo *zoo)
{
    int left = 0;
    peer_kill(zoo->live);
    peer_kill(zoo->held);
    for (int state = 0; state < STATES; state++)
        left += fabosd_shm_remove(zoo->paths[state], FABOSD_SHM_FORCE) == 0;
    return left;
}

static void visit(void *arg, const char *found, const struct fabosd_shm_info *info)
{
    struct zoo *zoo = arg;
    zoo->visits++;
    CHECK(strchr(found, '/') == NULL && strncmp(found, ".fabosd-", 8) != 0);
    if (strstr(found, name + 1) != found)
        return;
    CHECK_STR(found, zoo->paths[info->state] + 1);
    CHECK(info->size == SIZE || info->state == FABOSD_SHM_UNREADABLE);
    CHECK(info->uid == geteuid() && info->mode == 0600);
    zoo->visits_of[info->state]++;
}

TEST(list_tells_every_state_and_removes_nothing)
{
    struct zoo zoo = {0};
    open_zoo(&zoo);
    const int fds = count_open_fds();
    const int count = fabosd_shm_list(visit, &zoo);
    CHECK_EQ(count_open_fds(), fds);
    CHECK_EQ(close_zoo(&zoo), STATES);
    CHECK_EQ(count, can_recover() ? zoo.visits : -ENOSYS);
    for (int state = 0; state < STATES; state++)
        CHECK_EQ(zoo.visits_of[state], can_recover());
}

TEST(clean_removes_stale_segments_and_no_others)
{
    struct zoo zoo = {0};
    isolate_names();
    open_zoo(&zoo);
    CHECK_EQ(fabosd_shm_clean(FABOSD_SHM_FORCE, visit, &zoo), -EINVAL);
    const int count = fabosd_shm_clean(0, visit, &zoo);
    CHECK_EQ(count, can_recover() ? zoo.visits : -ENOSYS);
    CHECK_EQ(zoo.visits_of[FABOSD_SHM_STALE], can_recover());
    CHECK_EQ(exists(zoo.paths[FABOSD_SHM_STALE]), !can_recover());
    CHECK_EQ(fabosd_shm_clean(FABOSD_SHM_ANY_USER, NULL, NULL), can_recover() ? 0 : -ENOSYS);
    CHECK_EQ(close_zoo(&zoo), STATES - can_recover());
}

static void come_and_go(void *arg)
{
    (void)arg;
    for (int round = test_rounds(300); round > 0; round--) {
        struct fabosd_shm *shm = create(NULL);
        CHECK_OK(try_attach(name, NULL));
        fabosd_shm_close(shm);
    }
}

TEST(clean_never_takes_a_segment_from_a_living_owner)
{
    isolate_names();
    const pid_t owner = child_start(come_and_go, NULL);
    for (int round = test_rounds(1000); round > 0; round--)
        CHECK_EQ(fabosd_shm_clean(0, NULL, NULL), can_recover() ? 0 : -ENOSYS);
    child_finish(owner);
}
