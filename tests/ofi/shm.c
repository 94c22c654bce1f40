#include "support/test.h"

#include <fabosd-ofi.h>

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SIZE = 5000
};

/* A name of this process's own, with `gap` between its words. */
static const char *name_with(char gap)
{
    static char name[32];
    (void)snprintf(name, sizeof name, "/fabosd%cofi%c%ld", gap, gap, (long)getpid());
    return name;
}

static char *map(struct util_shm *shm, size_t size, int readonly)
{
    void *mapped = NULL;
    memset(shm, 0xff, sizeof *shm);
    CHECK_OK(ofi_shm_map(shm, name_with(' ') + 1, size, readonly, &mapped));
    CHECK(shm->ptr == mapped && shm->size == size);
    return mapped;
}

static void check_refused(const char *name, size_t size, int readonly, int error)
{
    struct util_shm shm;
    void *mapped = NULL;
    memset(&shm, 0xff, sizeof shm);
    CHECK_EQ(ofi_shm_map(&shm, name, size, readonly, &mapped), error);
    CHECK(mapped == MAP_FAILED && shm.ptr == NULL);
    CHECK_OK(ofi_shm_unmap(&shm));
}

TEST(segment_lasts_until_its_creator_unmaps)
{
    const int fds = count_open_fds();
    struct util_shm creator;
    char *data = map(&creator, SIZE, 0);
    CHECK_EQ(data[SIZE - 1], 0);
    for (int round = 0; round < 4; round++) {
        struct util_shm other;
        map(&other, SIZE - (size_t)round, round % 2)[0]++;
        CHECK_OK(ofi_shm_unmap(&other));
    }
    CHECK_EQ(data[0], 4);
    CHECK_OK(ofi_shm_unmap(&creator));
    check_refused(name_with(' '), SIZE, 1, -ENOENT);
    CHECK_EQ(count_open_fds(), fds);
}

TEST(failed_attach_keeps_the_segment)
{
    struct util_shm creator;
    struct util_shm reader;
    map(&creator, SIZE, 0)[0] = 7;
    for (int readonly = 0; readonly <= 1; readonly++) {
        check_refused(name_with(' '), SIZE + 1, readonly, -ERANGE);
        check_refused(name_with(' '), 0, readonly, -EINVAL);
    }
    CHECK_EQ(map(&reader, SIZE, 1)[0], 7);
    CHECK_OK(ofi_shm_unmap(&reader));
    CHECK_OK(ofi_shm_unmap(&creator));
}

TEST(plain_segment_attaches_with_underscores_for_spaces)
{
    const int fd = shm_open(name_with('_'), O_RDWR | O_CREAT | O_EXCL, 0600);
    CHECK_OK(ftruncate(fd, SIZE));
    char *data = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    CHECK(data != MAP_FAILED);
    data[SIZE - 1] = 7;
    struct util_shm shm;
    CHECK_EQ(map(&shm, SIZE, 0)[SIZE - 1], 7);
    CHECK_OK(ofi_shm_unmap(&shm));
    CHECK_OK(shm_unlink(name_with('_')));
    CHECK_OK(munmap(data, SIZE));
    CHECK_OK(close(fd));
}

TEST(bad_names_are_refused)
{
    char name[FABOSD_SHM_NAME_MAX + 3] = {0};
    check_refused(name, SIZE, 0, -EINVAL);
    check_refused("a/b", SIZE, 0, -EINVAL);
    memset(name, 'x', sizeof name - 1);
    name[0] = '/';
    check_refused(name, SIZE, 0, -ENAMETOOLONG);
    check_refused(name + 1, SIZE, 0, -ENAMETOOLONG);
}

TEST(unmapping_a_zeroed_struct_closes_nothing)
{
    const int fds = count_open_fds();
    struct util_shm shm = {0};
    CHECK_OK(ofi_shm_unmap(&shm));
    map(&shm, SIZE, 0);
    CHECK_OK(ofi_shm_unmap(&shm));
    CHECK_OK(ofi_shm_unmap(&shm));
    CHECK_EQ(count_open_fds(), fds);
}

TEST(util_shm_has_the_layout_of_libfabric)
{
    CHECK_EQ(offsetof(struct util_shm, ptr), sizeof(void *));
    CHECK_EQ(offsetof(struct util_shm, size), 3 * sizeof(void *));
    CHECK_EQ(sizeof(struct util_shm), 4 * sizeof(void *));
}
