/* Parsing a CPU list, beside hwloc. */
#include "harness.h"

#include <fabosd.h>

#include <hwloc.h>

#define LIST "0-63,128-191,200,202"

enum {
    MEMBERS = 130
};

static void parse_ours(const void *text, uint64_t count)
{
    struct fabosd_cpuset set = {0};
    while (count--)
        BENCH_CHECK(fabosd_cpuset_parse(&set, text, NULL) == 0);
    BENCH_CHECK(fabosd_cpuset_count(&set) == MEMBERS);
}

/* One bitmap serves the whole round, so hwloc's allocations do not count. */
static void parse_hwloc(const void *text, uint64_t count)
{
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    BENCH_CHECK(set);
    while (count--)
        BENCH_CHECK(hwloc_bitmap_list_sscanf(set, text) == 0);
    BENCH_CHECK(hwloc_bitmap_weight(set) == MEMBERS);
    hwloc_bitmap_free(set);
}

void bench_rows(void)
{
    bench_row(&(struct bench_row){
        .name = "Parse \"" LIST "\"",
        .contenders = {
            {.name = "fabosd", .arg = LIST, .run = parse_ours},
            {.name = "hwloc_bitmap_list_sscanf", .arg = LIST, .run = parse_hwloc, .faster = 1.2},
        }});
}
