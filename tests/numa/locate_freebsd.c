/* On FreeBSD only mem(4) tells a page's domain, and only to those who may read all memory. */
#include "numa/placement.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/memrange.h>

static int memory = -1;

void skip_unless_pages_can_be_located(void)
{
    if (memory < 0)
        memory = open("/dev/mem", O_RDONLY | O_CLOEXEC);
    if (memory < 0)
        test_skip("needs the right to read /dev/mem");
}

/* -1 for a page that this process has not touched. */
static int domain_of(const void *addr)
{
    struct mem_extract page = {.me_vaddr = (uintptr_t)addr};
    CHECK_OK(ioctl(memory, MEM_EXTRACT_PADDR, &page));
    return page.me_state == ME_STATE_MAPPED ? page.me_domain : -1;
}

void locate(struct fabosd_mem_usage *out, const void *addr, size_t size)
{
    const size_t page = fabosd_page_size();
    *out = (struct fabosd_mem_usage){0};
    for (size_t offset = 0; offset < size; offset += page) {
        const int domain = domain_of((const char *)addr + offset);
        if (domain >= 0) {
            CHECK_OK(fabosd_cpuset_add(&out->nodes, domain));
            out->bytes[domain] += page;
        }
    }
}

int kernel_node_of(void *addr)
{
    (void)*(volatile char *)addr;
    return domain_of(addr);
}
