#include "support/test.h"

#include <fabosd-ofi.h>

#include <sys/mman.h>

static void scribble(void *pages)
{
    *(volatile char *)pages = 2;
}

TEST(anonymous_pages_are_zeroed_and_private)
{
    const size_t size = fabosd_page_size() + 1;
    void *pages = NULL;
    CHECK_OK(ofi_mmap_anon_pages(&pages, size, 0));
    char *bytes = pages;
    CHECK(bytes[0] == 0 && bytes[size - 1] == 0);
    bytes[0] = 1;
    child_finish(child_start(scribble, pages));
    CHECK_EQ(bytes[0], 1);
    CHECK_OK(ofi_unmap_anon_pages(pages, size));
}

TEST(size_zero_neither_maps_nor_unmaps)
{
    void *pages = NULL;
    CHECK_EQ(ofi_mmap_anon_pages(&pages, 0, 0), -EINVAL);
    CHECK(pages == MAP_FAILED);
    CHECK_OK(ofi_mmap_anon_pages(&pages, 1, 0));
    CHECK_EQ(ofi_unmap_anon_pages(pages, 0), -EINVAL);
    CHECK_OK(ofi_unmap_anon_pages(pages, 1));
}
