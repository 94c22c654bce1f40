/* Shared memory, beside libfabric. Both sides are in one process, each with its own mapping. */
#include "memory_job.h"

#include <stdio.h>
#include <unistd.h>

struct util_shm {
    int shared_fd;
    void *ptr;
    const char *name;
    size_t size;
};

int ofi_shm_map(struct util_shm *shm, const char *name, size_t size, int readonly, void **mapped);
int ofi_shm_unmap(struct util_shm *shm);

static const char *own_name(void)
{
    static char name[32];
    (void)snprintf(name, sizeof name, "fabosd-bench-%d", (int)getpid());
    return name;
}

static void share_ours(const void *arg, uint64_t count)
{
    const struct job *job = arg;
    const struct fabosd_shm_opts opts = {.huge = job->huge};
    while (count--) {
        struct fabosd_shm *creator = NULL;
        struct fabosd_shm *attacher = NULL;
        BENCH_CHECK(fabosd_shm_create(&creator, own_name(), job->size, &opts) == 0);
        BENCH_CHECK(fabosd_shm_attach(&attacher, own_name(), &opts) == 0);
        touch(fabosd_shm_addr(creator), job->size - job->unused, 0);
        touch(fabosd_shm_addr(attacher), job->size - job->unused, 1);
        fabosd_shm_close(attacher);
        fabosd_shm_close(creator);
    }
}

static void share_libfabric(const void *arg, uint64_t count)
{
    const struct job *job = arg;
    while (count--) {
        struct util_shm creator;
        struct util_shm attacher;
        void *addr = NULL;
        BENCH_CHECK(ofi_shm_map(&creator, own_name(), job->size, false, &addr) == 0);
        BENCH_CHECK(ofi_shm_map(&attacher, own_name(), job->size, true, &addr) == 0);
        touch(creator.ptr, job->size - job->unused, 0);
        touch(attacher.ptr, job->size - job->unused, 1);
        BENCH_CHECK(ofi_shm_unmap(&attacher) == 0);
        BENCH_CHECK(ofi_shm_unmap(&creator) == 0);
    }
}

static void share_row(const char *name, struct job job, uint64_t count, double faster)
{
    bench_row(&(struct bench_row){
        .name = name,
        .count = count,
        .contenders = {
            {.name = "fabosd", .arg = &job, .run = share_ours},
            {.name = "ofi_shm_map", .arg = &job, .run = share_libfabric, .faster = faster},
        }});
}

void bench_rows(void)
{
    const size_t size = mebibytes(64);
    share_row("Create, attach, touch and close 64 MiB, huge pages preferred",
              (struct job){.size = size, .huge = FABOSD_HUGE_PREFER}, 1, 8);
    share_row("Create, attach, touch and close 64 MiB, small pages", (struct job){.size = size}, 1,
              1);
    share_row("Create, attach and close 64 MiB, small pages, touching only 4 MiB",
              (struct job){.size = size, .unused = mebibytes(60)}, 1, 0);
    share_row("Create, attach, touch and close 4 KiB", (struct job){.size = 4096}, 0, 0);
    growth_row("Growth of shared memory, huge preferred, per MiB", share_ours, FABOSD_HUGE_PREFER);
    growth_row("Growth of shared memory, small, per MiB", share_ours, FABOSD_HUGE_DEFAULT);
}
