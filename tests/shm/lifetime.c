/* Who owns a segment, and when its name goes. */
#include "shm/segments.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

static int if_provable(int alive)
{
    return can_recover() ? alive : -ENOTSUP;
}

TEST(owner_close_removes_the_name_and_leaves_mappings)
{
    const struct peer owner = owner_start(name, NULL);
    struct fabosd_shm *shm = attach(NULL);
    CHECK_EQ(fabosd_shm_owner_alive(shm), if_provable(1));
    CHECK_EQ(query(shm).creator, owner.pid);
    tell(owner.line, 0);
    peer_finish(owner);
    CHECK_EQ(try_attach(name, NULL), -ENOENT);
    CHECK_EQ(fabosd_shm_owner_alive(shm), if_provable(0));
    CHECK(is_filled(shm));
    fabosd_shm_close(shm);
}

TEST(close_and_unlink_spare_a_successor)
{
    struct fabosd_shm *first = create(NULL);
    CHECK_OK(shm_unlink(name));
    struct fabosd_shm *second = create(NULL);
    CHECK_OK(shm_unlink(name));
    struct fabosd_shm *third = create(NULL);
    fill(third);
    fabosd_shm_close(first);
    CHECK_OK(fabosd_shm_unlink(second));
    fabosd_shm_close(second);
    check_intact(name);
    fabosd_shm_close(third);
}

TEST(early_unlink_frees_the_name_and_keeps_the_owner)
{
    struct fabosd_shm *shm = create(NULL);
    struct fabosd_shm *attached = attach(NULL);
    CHECK_OK(fabosd_shm_unlink(shm));
    CHECK(!exists(name));
    CHECK_OK(close(make_foreign(name, SIZE)));
    CHECK_OK(fabosd_shm_unlink(shm));
    fill(shm);
    CHECK(is_filled(attached));
    CHECK_EQ(fabosd_shm_owner_alive(attached), if_provable(1));
    fabosd_shm_close(shm);
    fabosd_shm_close(attached);
    check_intact(name);
}

static void act_as_a_stranger(void *shm)
{
    CHECK_EQ(fabosd_shm_publish(shm), -EPERM);
    CHECK_EQ(fabosd_shm_unlink(shm), -EPERM);
    fabosd_shm_close(shm);
}

TEST(attacher_may_neither_publish_nor_unlink)
{
    struct fabosd_shm *shm = create(NULL);
    act_as_a_stranger(attach(NULL));
    CHECK(exists(name));
    fabosd_shm_close(shm);
}

TEST(forked_child_close_keeps_the_name)
{
    struct fabosd_shm *shm = create(NULL);
    fill(shm);
    child_finish(child_start(act_as_a_stranger, shm));
    check_intact(name);
    CHECK_EQ(fabosd_shm_owner_alive(shm), if_provable(1));
    fabosd_shm_close(shm);
    CHECK(!exists(name));
}

/* The owner is gone. Where that can be proved its name is free; elsewhere nothing changes. */
static void check_orphaned(void)
{
    CHECK_EQ(try_attach(name, NULL), can_recover() ? -EOWNERDEAD : 0);
    CHECK(exists(name));
    if (!can_recover()) {
        CHECK_EQ(try_create(name, SIZE, NULL), -EEXIST);
        check_intact(name);
        return;
    }
    struct fabosd_shm *shm = create(NULL);
    CHECK(is_zero(shm));
    fabosd_shm_close(shm);
}

TEST(killed_owners_name_is_reclaimed_under_its_attachers)
{
    const struct peer owner = owner_start(name, NULL);
    struct fabosd_shm *shm = attach(NULL);
    peer_kill(owner);
    CHECK_EQ(fabosd_shm_owner_alive(shm), if_provable(0));
    CHECK_EQ(query(shm).state, can_recover() ? FABOSD_SHM_STALE : FABOSD_SHM_UNPROVEN);
    CHECK_EQ(try_attach_fd(fabosd_shm_fd(shm), NULL), can_recover() ? -EOWNERDEAD : 0);
    check_orphaned();
    CHECK_EQ(fabosd_shm_owner_alive(shm), if_provable(0));
    CHECK(is_filled(shm));
    fabosd_shm_close(shm);
}

TEST(stale_segment_without_write_permission_is_reclaimed)
{
    make_orphan(name, OPTS(.mode = 0400));
    CHECK_EQ(try_create(name, SIZE, NULL), can_recover() ? 0 : -EEXIST);
}

static void create_and_exec(int line, const void *arg)
{
    (void)arg;
    fill(create(NULL));
    CHECK(dup2(line, STDIN_FILENO) >= 0 && dup2(line, STDOUT_FILENO) >= 0);
    CHECK_OK(execl("/bin/sh", "sh", "-c", "echo int; read line", (char *)NULL));
}

TEST(exec_ends_ownership)
{
    const struct peer owner = peer_start(create_and_exec, NULL);
    hear(owner.line);
    check_orphaned();
    peer_kill(owner);
}

static void *use_concurrently(void *shm)
{
    CHECK_OK(fabosd_shm_publish(shm));
    CHECK_OK(try_attach_fd(fabosd_shm_fd(shm), NULL));
    CHECK_OK(fabosd_shm_unlink(shm));
    return NULL;
}

TEST(threads_share_a_handle)
{
    for (int round = test_rounds(20); round > 0; round--) {
        struct fabosd_shm *shm = create(OPTS(.flags = FABOSD_SHM_HOLD));
        pthread_t threads[4];
        for (size_t i = 0; i < COUNT(threads); i++)
            CHECK_OK(pthread_create(&threads[i], NULL, use_concurrently, shm));
        for (size_t i = 0; i < COUNT(threads); i++)
            CHECK_OK(pthread_join(threads[i], NULL));
        CHECK(!exists(name));
        fabosd_shm_close(shm);
    }
}

TEST(kept_segment_outlives_close_and_attaches_normally)
{
    struct fabosd_shm *shm = create(OPTS(.flags = FABOSD_SHM_KEEP));
    fill(shm);
    CHECK_EQ(query(shm).state, FABOSD_SHM_KEPT);
    CHECK_EQ(fabosd_shm_owner_alive(shm), if_provable(1));
    fabosd_shm_close(shm);

    CHECK_EQ(try_create(name, SIZE, NULL), -EEXIST);
    shm = attach(NULL);
    CHECK(is_filled(shm));
    CHECK_EQ(query(shm).state, FABOSD_SHM_KEPT);
    CHECK_EQ(fabosd_shm_owner_alive(shm), if_provable(0));
    fabosd_shm_close(shm);
    CHECK(exists(name));
}

TEST(kept_segment_outlives_a_killed_owner)
{
    make_orphan(name, OPTS(.flags = FABOSD_SHM_KEEP));
    CHECK_EQ(try_create(name, SIZE, NULL), -EEXIST);
    check_intact(name);
    CHECK_OK(fabosd_shm_remove(name, 0));
}

TEST(kept_segment_can_be_unlinked_by_handle)
{
    struct fabosd_shm *shm = create(OPTS(.flags = FABOSD_SHM_KEEP));
    CHECK_OK(fabosd_shm_unlink(shm));
    CHECK(!exists(name));
    fabosd_shm_close(shm);
}

TEST(segment_is_kept_only_once_published)
{
    const struct fabosd_shm_opts opts = {.flags = FABOSD_SHM_KEEP | FABOSD_SHM_HOLD};
    fabosd_shm_close(create(&opts));
    CHECK(!exists(name));

    struct fabosd_shm *shm = create(&opts);
    CHECK_OK(fabosd_shm_publish(shm));
    fabosd_shm_close(shm);
    CHECK_OK(fabosd_shm_remove(name, 0));

    make_orphan(name, &opts);
    CHECK_EQ(try_attach(name, NULL), can_recover() ? -EOWNERDEAD : -ENOENT);
    CHECK_EQ(try_create(name, SIZE, NULL), can_recover() ? 0 : -EEXIST);
}

TEST(kept_nameless_segment_attaches_after_its_owner_closed)
{
    struct fabosd_shm *shm = NULL;
    CHECK_OK(fabosd_shm_create(&shm, NULL, SIZE, OPTS(.flags = FABOSD_SHM_KEEP)));
    const int fd = dup(fabosd_shm_fd(shm));
    fill(shm);
    fabosd_shm_close(shm);
    CHECK_OK(fabosd_shm_attach_fd(&shm, fd, NULL));
    CHECK(is_filled(shm));
    CHECK_EQ(fabosd_shm_owner_alive(shm), if_provable(0));
    fabosd_shm_close(shm);
}
