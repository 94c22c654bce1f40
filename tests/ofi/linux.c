/* MAP_HUGETLB. */
#include "support/machine.h"

#include <fabosd-ofi.h>

#include <sys/mman.h>

#define POOL "/sys/kernel/mm/hugepages/hugepages-2048kB"

TEST(part_of_a_huge_page_unmaps_all_of_it)
{
    void *pages = NULL;
    size_t page = 0;
    if (ofi_mmap_anon_pages(&pages, 1, MAP_HUGETLB | MAP_NORESERVE) != 0)
        test_skip("the kernel has no huge pages");
    CHECK_OK(fabosd_page_size_at(&page, pages));
    CHECK(page > fabosd_page_size());
    CHECK_OK(ofi_unmap_anon_pages(pages, 1));
    CHECK_EQ(msync((char *)pages + page - fabosd_page_size(), 1, MS_ASYNC), -1);
}

static int64_t free_huge_pages(void)
{
    int64_t count = 0;
    CHECK_OK(fabosd_file_read_int(&count, POOL, "free_hugepages"));
    return count;
}

TEST(huge_pages_are_taken_at_once_and_given_back)
{
    skip_unless_disposable();
    const int64_t before = free_huge_pages();
    void *pages = NULL;
    CHECK_OK(ofi_mmap_anon_pages(&pages, 2 * MIB + 1, MAP_HUGETLB));
    CHECK_EQ(free_huge_pages(), before - 2);
    CHECK_OK(ofi_unmap_anon_pages(pages, 2 * MIB + 1));
    CHECK_EQ(free_huge_pages(), before);
}

TEST(impossible_huge_mapping_gives_map_failed)
{
    void *pages = NULL;
    CHECK_EQ(ofi_mmap_anon_pages(&pages, SIZE_MAX, MAP_HUGETLB), -EOVERFLOW);
    CHECK(pages == MAP_FAILED);
}
