/* Anonymous pages, beside libfabric. */
#include "memory_job.h"

#include <sys/mman.h>

int ofi_mmap_anon_pages(void **mapped, size_t size, int flags);
int ofi_unmap_anon_pages(void *mapped, size_t size);

static void map_ours(const void *arg, uint64_t count)
{
    const struct job *job = arg;
    const struct fabosd_pages_opts opts = {.huge = job->huge};
    while (count--) {
        struct fabosd_pages pages;
        BENCH_CHECK(fabosd_pages_map(&pages, job->size, &opts) == 0);
        touch(pages.addr, job->size, 0);
        BENCH_CHECK(fabosd_pages_unmap(&pages) == 0);
    }
}

/* As libfabric's buffer pools do it: reserved huge pages if there are any, else plain ones. */
static void map_libfabric(const void *arg, uint64_t count)
{
    const struct job *job = arg;
    while (count--) {
        void *addr = NULL;
        if (job->huge != FABOSD_HUGE_PREFER || ofi_mmap_anon_pages(&addr, job->size, MAP_HUGETLB))
            BENCH_CHECK(ofi_mmap_anon_pages(&addr, job->size, 0) == 0);
        touch(addr, job->size, 0);
        BENCH_CHECK(ofi_unmap_anon_pages(addr, job->size) == 0);
    }
}

/* What libfabric could do with one more line. */
static void map_libfabric_advised(const void *arg, uint64_t count)
{
    const struct job *job = arg;
    while (count--) {
        void *addr = NULL;
        BENCH_CHECK(ofi_mmap_anon_pages(&addr, job->size, 0) == 0);
        (void)madvise(addr, job->size, MADV_HUGEPAGE); /* fails if the kernel has none */
        touch(addr, job->size, 0);
        BENCH_CHECK(ofi_unmap_anon_pages(addr, job->size) == 0);
    }
}

void bench_rows(void)
{
    const struct job huge = {.size = mebibytes(256), .huge = FABOSD_HUGE_PREFER};
    bench_row(&(struct bench_row){
        .name = "Map, touch and unmap 256 MiB, huge pages preferred",
        .count = 1,
        .rounds = 11,
        .contenders = {
            {.name = "fabosd", .arg = &huge, .run = map_ours},
            {.name = "ofi_mmap_anon_pages", .arg = &huge, .run = map_libfabric, .faster = 6},
            {.name = "the same with MADV_HUGEPAGE", .arg = &huge, .run = map_libfabric_advised},
        }});
    growth_row("Growth of pages, huge preferred, per MiB", map_ours, FABOSD_HUGE_PREFER);
    growth_row("Growth of pages, small, per MiB", map_ours, FABOSD_HUGE_NEVER);
}
