/* Anonymous pages, by mmap(2)'s flags. */
#include <fabosd-ofi.h>
#include <fabosd.h>

#include <errno.h>
#include <sys/mman.h>

int ofi_mmap_anon_pages(void **mapped, size_t size, int mmap_flags)
{
#ifdef MAP_HUGETLB
    if (mmap_flags == MAP_HUGETLB) {
        const struct fabosd_pages_opts opts = {.huge = FABOSD_HUGE_REQUIRE};
        struct fabosd_pages pages = {.addr = MAP_FAILED};
        const int rc = fabosd_pages_map(&pages, size, &opts);
        *mapped = pages.addr;
        return rc;
    }
#endif
    *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | mmap_flags, -1, 0);
    return *mapped == MAP_FAILED ? -errno : 0;
}

int ofi_unmap_anon_pages(void *mapped, size_t size)
{
    if (munmap(mapped, size) == 0)
        return 0;

    /* Linux rounds a length up to whole huge pages when it maps, but not when it unmaps. */
    const int rc = -errno;
    size_t page;
    if (rc != -EINVAL || fabosd_page_size_at(&page, mapped) != 0 || size > SIZE_MAX - (page - 1))
        return rc;
    return munmap(mapped, (size + page - 1) / page * page) == 0 ? 0 : -errno;
}
