/* Creating segments. */
#include "shm/segments.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

TEST(new_segment_is_zero_filled_and_has_the_size_asked_for)
{
    const size_t page = fabosd_page_size();
    const size_t sizes[] = {1, 63, 64, page - 64, page - 1, page, page + 1, 3 * page};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        struct fabosd_shm *shm = NULL;
        CHECK_OK(fabosd_shm_create(&shm, name, sizes[i], NULL));
        CHECK_EQ(fabosd_shm_size(shm), sizes[i]);
        CHECK(is_zero(shm));
        fill(shm);
        struct fabosd_shm *attached = attach(NULL);
        CHECK_EQ(fabosd_shm_size(attached), sizes[i]);
        CHECK(is_filled(attached));
        fabosd_shm_close(attached);
        fabosd_shm_close(shm);
    }
}

TEST(plain_shm_open_sees_the_bytes_at_offset_zero)
{
    struct fabosd_shm *shm = create(NULL);
    size_t length = 0;
    fill(shm);
    const uint8_t *bytes = map_plainly(name, &length);
    CHECK(length >= SIZE);
    CHECK_OK(memcmp(bytes, fabosd_shm_addr(shm), SIZE));
    fabosd_shm_close(shm);
}

TEST(query_describes_a_new_segment)
{
    struct fabosd_shm *shm = create(NULL);
    const struct fabosd_shm_info info = query(shm);
    CHECK_EQ(info.state, can_recover() ? FABOSD_SHM_LIVE : FABOSD_SHM_UNPROVEN);
    CHECK_EQ(info.size, SIZE);
    CHECK_EQ(info.uid, geteuid());
    CHECK_EQ(info.mode, 0600);
    CHECK_EQ(info.creator, getpid());
    CHECK_EQ(info.backing, FABOSD_BACKING_SMALL);
    CHECK(info.reserved || !layer_uses("linux/shm.c"));
    CHECK(!info.placed);
    fabosd_shm_close(shm);
}

TEST(second_create_fails_and_harms_nothing)
{
    struct fabosd_shm *shm = create(NULL);
    fill(shm);
    CHECK_EQ(try_create(name, 2 * SIZE, NULL), -EEXIST);
    check_intact(name);
    fabosd_shm_close(shm);
}

TEST(live_foreign_segment_is_never_reclaimed)
{
    CHECK_OK(close(make_foreign(name, SIZE)));
    CHECK_EQ(try_create(name, SIZE, NULL), -EEXIST);
    check_intact(name);
}

TEST(empty_foreign_segment_is_never_reclaimed)
{
    const int fd = make_foreign(name, 0);
    CHECK_EQ(try_create(name, SIZE, NULL), -EEXIST);
    grow_foreign(fd, SIZE);
    check_intact(name);
}

static bool create_wins(struct fabosd_shm **out)
{
    const int rc = fabosd_shm_create(out, name, SIZE, NULL);
    CHECK(rc == 0 ? is_zero(*out) : rc == -EEXIST);
    return rc == 0;
}

TEST(one_of_racing_creators_wins)
{
    for (int round = test_rounds(3); round > 0; round--) {
        CHECK_EQ(race(create_wins), 1);
        CHECK(!exists(name));
    }
}

TEST(one_of_racing_creators_wins_over_a_stale_segment)
{
    for (int round = can_recover() ? test_rounds(5) : 1; round > 0; round--) {
        make_orphan(name, NULL);
        CHECK_EQ(race(create_wins), can_recover() ? 1 : 0);
        CHECK_EQ(exists(name), !can_recover());
    }
}

TEST(mode_is_exact_whatever_the_umask)
{
    static const mode_t modes[] = {0600, 0640, 0666, 0400, 0444, 0777};
    (void)umask(0777);
    for (size_t i = 0; i < COUNT(modes); i++) {
        struct fabosd_shm *shm = create(OPTS(.mode = modes[i]));
        struct stat status;
        CHECK_OK(fstat(fabosd_shm_fd(shm), &status));
        CHECK_EQ(status.st_mode & 07777, modes[i] | (objects_are_files() ? 0 : S_ISVTX));
        CHECK_EQ(query(shm).mode, modes[i]);
        fill(shm);
        check_intact(name);
        fabosd_shm_close(shm);
        CHECK(!exists(name));
    }
}

TEST(bad_options_are_refused_by_every_call)
{
    static const struct fabosd_shm_opts bad[] = {
        {.flags = FABOSD_SHM_FORCE},
        {.flags = 1U << 31},
        {.huge = (enum fabosd_huge)(FABOSD_HUGE_REQUIRE + 1)},
        {.mode = 0200},
        {.mode = 0066},
        {.mode = 04600},
        {.mode = 01600},
    };
    struct fabosd_shm *nameless = NULL;
    CHECK_OK(fabosd_shm_create(&nameless, NULL, SIZE, NULL));
    for (size_t i = 0; i < COUNT(bad); i++) {
        CHECK_EQ(try_create(name, SIZE, &bad[i]), -EINVAL);
        CHECK_EQ(try_open(name, SIZE, &bad[i]), -EINVAL);
        CHECK_EQ(try_attach(name, &bad[i]), -EINVAL);
        CHECK_EQ(try_attach_fd(fabosd_shm_fd(nameless), &bad[i]), -EINVAL);
    }
    CHECK_EQ(try_create(name, SIZE, OPTS(.flags = FABOSD_SHM_READONLY)), -EINVAL);
    CHECK(!exists(name));
    fabosd_shm_close(nameless);
}

TEST(bad_sizes_are_refused_without_wrapping)
{
    const size_t too_large[] = {SIZE_MAX, SIZE_MAX - fabosd_page_size(), SIZE_MAX / 2 + 1,
                                SIZE_MAX / 2, SIZE_MAX / 2 - fabosd_page_size()};
    CHECK_EQ(try_create(name, 0, NULL), -EINVAL);
    CHECK_EQ(try_open(name, 0, NULL), -EINVAL);
    for (size_t i = 0; i < COUNT(too_large); i++) {
        CHECK_EQ(try_create(name, too_large[i], NULL), -EOVERFLOW);
        CHECK_EQ(try_create(NULL, too_large[i], NULL), -EOVERFLOW);
    }
    CHECK(!exists(name));
}

TEST(more_than_the_machine_has_is_refused)
{
    if (sizeof(size_t) < 8)
        test_skip("needs 64-bit sizes");
    const size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * fabosd_page_size();
    const int sparse = make_foreign(name, 0);
    if (!objects_are_files()) /* then a mapping must lie within the object */
        CHECK_OK(ftruncate(sparse, (off_t)(2 * memory)));
    void *room = mmap(NULL, 2 * memory, PROT_READ | PROT_WRITE, MAP_SHARED, sparse, 0);
    CHECK_OK(close(sparse) | shm_unlink(name));
    if (room == MAP_FAILED)
        test_skip("needs to map twice the memory");
    CHECK_OK(munmap(room, 2 * memory));
    CHECK_EQ(try_create(name, 2 * memory, NULL), -ENOSPC);
    CHECK_EQ(try_create(NULL, 2 * memory, NULL), -ENOSPC);
    /* This is also more than the address space, which may be noticed first. */
    const int rc = try_create(name, SIZE_MAX / 4, NULL);
    CHECK(rc == -ENOSPC || rc == -ENOMEM);
    CHECK(!exists(name));
}

TEST(file_size_limit_is_an_error_and_no_signal)
{
    const size_t page = fabosd_page_size();
    struct rlimit before;
    CHECK_OK(getrlimit(RLIMIT_FSIZE, &before));
    CHECK_OK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)(4 * page), before.rlim_max}));
    const int fits = try_create(name, 3 * page, NULL);
    const int named = try_create(name, 3 * page + 1, NULL);
    const int nameless = try_create(NULL, 4 * page, NULL);
    CHECK_OK(setrlimit(RLIMIT_FSIZE, &before));
    CHECK_OK(fits);
    CHECK_EQ(named, -EFBIG);
    CHECK_EQ(nameless, -EFBIG);
    CHECK(!exists(name));
}

TEST(required_reservation_is_had_or_refused)
{
    struct fabosd_shm *shm = create(NULL);
    const bool reserves = query(shm).reserved;
    fabosd_shm_close(shm);
    CHECK_EQ(try_create(name, SIZE, OPTS(.flags = FABOSD_SHM_REQUIRE_RESERVED)),
             reserves ? 0 : -ENOTSUP);
    CHECK(!exists(name));
}

TEST(required_recovery_is_had_or_refused)
{
    CHECK_EQ(try_create(name, SIZE, OPTS(.flags = FABOSD_SHM_REQUIRE_RECOVERY)),
             can_recover() ? 0 : -ENOTSUP);
    CHECK(!exists(name));
}

static int count_inherited_fds(void)
{
    int count = 0;
    for (int fd = 0; fd < 1024; fd++)
        count += fcntl(fd, F_GETFD) == 0;
    return count;
}

TEST(handles_take_two_descriptors_at_most_and_none_survives_exec)
{
    const int open_before = count_open_fds();
    const int inherited_before = count_inherited_fds();
    struct fabosd_shm *handles[4] = {create(NULL)};
    CHECK(count_open_fds() <= open_before + 2);
    handles[1] = attach(NULL);
    CHECK_OK(fabosd_shm_create(&handles[2], NULL, SIZE, NULL));
    CHECK_OK(fabosd_shm_attach_fd(&handles[3], fabosd_shm_fd(handles[2]), NULL));
    CHECK_EQ(count_inherited_fds(), inherited_before);
    for (size_t i = 0; i < COUNT(handles); i++)
        fabosd_shm_close(handles[i]);
    fabosd_shm_close(NULL);
    CHECK_EQ(count_open_fds(), open_before);
}
