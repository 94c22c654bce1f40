/* What the benchmarks of pages and of shared memory have in common. */
#ifndef BENCH_MEMORY_JOB_H
#define BENCH_MEMORY_JOB_H

#include "harness.h"

#include <fabosd.h>

struct job {
    size_t size;
    enum fabosd_huge huge;
    size_t unused; /* bytes at the end of shared memory that nobody touches */
};

/* A quick run takes a sixteenth of each size. */
static inline size_t mebibytes(size_t count)
{
    return count << (bench_quick() ? 16 : 20);
}

/* Adds 1 to a byte in each small page, which must hold `expected` until then. The write comes
 * first, so that each page takes one fault. */
static inline void touch(void *addr, size_t size, char expected)
{
    volatile char *bytes = addr;
    const size_t page = fabosd_page_size();
    for (size_t offset = 0; offset < size; offset += page) {
        bytes[offset + 1] = 1;
        BENCH_CHECK(bytes[offset]++ == expected);
    }
}

/* "Flat" is at most a quarter more for each MiB at ten times the size. */
static inline void growth_row(const char *name, void (*run)(const void *, uint64_t),
                              enum fabosd_huge huge)
{
    const struct job large = {.size = mebibytes(640), .huge = huge};
    const struct job small = {.size = mebibytes(64), .huge = huge};
    bench_row(&(struct bench_row){
        .name = name,
        .count = 1,
        .rounds = 7,
        .contenders = {
            {.name = "fabosd at 640 MiB", .arg = &large, .run = run, .per = 640},
            {.name = "fabosd at 64 MiB", .arg = &small, .run = run, .per = 64, .within = 1.25},
        }});
}

#endif
