/* libfabric's names. Those for shared memory are in shm.c. */
#include "sweep/sweep.h"

#include <fabosd-ofi.h>

#include <fcntl.h>
#include <sys/mman.h>

static int with_errno(int result)
{
    return result == -1 ? -errno : result;
}

TEST(ofi_files_and_binding)
{
    const int fd = open("/dev/null", O_RDONLY);
    while (sweep_next()) {
        char text[6] = "x";
        CHECK_OK(TRY(fi_fd_nonblock(fd)));
        CHECK(fcntl(fd, F_GETFL) & O_NONBLOCK);
        CHECK_OK(TRY(fi_fd_block(fd)));
        CHECK(!(fcntl(fd, F_GETFL) & O_NONBLOCK));
        CHECK_EQ(TRY_AND(sweep_nothing, with_errno(fi_read_file("/proc/self", "status", text, 6)),
                         !*text),
                 5);
        CHECK_STR(text, "Name:");
        CHECK_EQ(TRY(ofi_set_thread_affinity("0-8191")), layer_has("binding") ? 0 : -ENOSYS);
    }
}

TEST(ofi_pages)
{
    while (sweep_next()) {
        void *mapped = NULL;
        CHECK_OK(
            TRY_AND(sweep_nothing, ofi_mmap_anon_pages(&mapped, 100, 0), mapped == MAP_FAILED));
        CHECK_EQ(((char *)mapped)[99]++, 0);
        CHECK_OK(TRY(ofi_unmap_anon_pages(mapped, 100)));
    }
}
