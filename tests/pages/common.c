#include "pages/common.h"

#include <string.h>

struct fabosd_pages map_pages(size_t size, struct fabosd_pages_opts opts)
{
    struct fabosd_pages pages;
    CHECK_OK(fabosd_pages_map(&pages, size, &opts));
    CHECK_EQ(pages.page_size == fabosd_page_size(), pages.backing == FABOSD_BACKING_SMALL);
    CHECK_EQ((uintptr_t)pages.addr % pages.page_size, 0);
    CHECK(opts.alignment == 0 || (uintptr_t)pages.addr % opts.alignment == 0);
    CHECK_EQ(pages.size % pages.page_size, 0);
    CHECK(pages.size >= size && pages.size - size < pages.page_size);
    return pages;
}

int map_error(size_t size, struct fabosd_pages_opts opts)
{
    struct fabosd_pages pages = {.size = 77};
    const int rc = fabosd_pages_map(&pages, size, &opts);
    CHECK(rc < 0 && pages.addr == NULL && pages.size == 77);
    return rc;
}

void use_and_unmap(struct fabosd_pages *pages)
{
    static const char zeros[16];
    const size_t page = fabosd_page_size();
    for (char *at = pages->addr; at < (char *)pages->addr + pages->size; at += page) {
        CHECK(memcmp(at, zeros, sizeof zeros) == 0 && at[page - 1] == 0);
        at[0] = at[page - 1] = 1;
    }
    CHECK_OK(fabosd_pages_unmap(pages));
    CHECK(pages->addr == NULL && pages->size == 0 && pages->page_size == 0);
}

size_t page_size_at(const void *addr)
{
    size_t size = 0;
    CHECK_OK(fabosd_page_size_at(&size, addr));
    return size;
}
