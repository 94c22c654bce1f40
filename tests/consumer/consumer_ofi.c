/* Links without libfabric, since it uses neither pollfds call. */
#include <fabosd-ofi.h>

#include <errno.h>
#include <stdio.h>

int main(void)
{
    struct util_shm shm = {0};
    void *pages = NULL;
    if (ofi_mmap_anon_pages(&pages, 100, 0) != 0 || ofi_unmap_anon_pages(pages, 100) != 0 ||
        fi_fd_nonblock(-1) != -EBADF || ofi_shm_unmap(&shm) != 0)
        return 1;
    printf("libfabric's names: ok\n");
    return 0;
}
