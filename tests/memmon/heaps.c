/* uffd in the memory of glibc's allocator. */
#include "memmon/kernel.h"
#include "memmon/support.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static char *allocate(size_t alignment, size_t size)
{
    char *block = aligned_alloc(alignment, size);
    CHECK(block != NULL);
    return memset(block, 1, size);
}

static void *share_small_blocks(void *mon)
{
    char *blocks[3];
    for (size_t i = 0; i < COUNT(blocks); i++)
        blocks[i] = allocate(PAGE, 2 * PAGE);
    CHECK_OK(fabosd_memmon_watch(mon, blocks[1], PAGE));
    CHECK(is_taken(blocks[1]) && !is_taken(blocks[1] + PAGE));
    CHECK(!is_taken(blocks[0]) && !is_taken(blocks[2]));
    CHECK_OK(madvise(blocks[1], PAGE, MADV_DONTNEED));
    CHECK_REPORTS(mon, blocks[1], PAGE);
    CHECK(!is_taken(blocks[1]));
    for (size_t i = 0; i < COUNT(blocks); i++)
        free(blocks[i]);
    return NULL;
}

TEST(watch_in_the_heap_or_an_arena_takes_only_its_pages)
{
    pthread_t thread;
    struct fabosd_memmon *mon = open_monitor();
    share_small_blocks(mon);
    CHECK_OK(pthread_create(&thread, NULL, share_small_blocks, mon));
    CHECK_OK(pthread_join(thread, NULL));
    fabosd_memmon_close(mon);
}

static char *page_of(char *addr)
{
    return addr - (uintptr_t)addr % PAGE;
}

TEST(watch_in_a_large_block_takes_that_block_in_one_piece)
{
    const size_t alignments[] = {16, 64, PAGE};
    struct fabosd_memmon *mon = open_monitor();
    CHECK_EQ(mallopt(M_MMAP_THRESHOLD, MIB), 1);
    for (size_t round = 0; round < 2 * COUNT(alignments); round++) {
        char *blocks[3];
        for (size_t i = 0; i < COUNT(blocks); i++)
            blocks[i] = allocate(alignments[round / 2], 4 * MIB);
        char *volatile watched = blocks[1] + round % 2 * MIB;
        CHECK_OK(fabosd_memmon_watch(mon, watched, 1));
        CHECK(is_taken(page_of(blocks[1])) && is_taken(page_of(blocks[1] + 4 * MIB - 1)));
        CHECK(!is_taken(page_of(blocks[0])) && !is_taken(page_of(blocks[2])));
        CHECK_EQ(count_mappings(blocks[1], 4 * MIB), 0);
        free(blocks[1]);
        CHECK_REPORTS(mon, watched, 1); /* NOLINT(clang-analyzer-unix.Malloc): only its address */
        free(blocks[0]);
        free(blocks[2]);
    }
    fabosd_memmon_close(mon);
}

TEST(block_that_has_grown_in_place_goes_back_whole)
{
    struct fabosd_memmon *mon = open_monitor();
    CHECK_EQ(mallopt(M_MMAP_THRESHOLD, MIB), 1);
    char *volatile block = realloc(allocate(16, 8 * MIB), 2 * MIB);
    CHECK(block != NULL);
    CHECK_OK(fabosd_memmon_watch(mon, block, 2 * MIB));
    char *grown = realloc(block, 4 * MIB);
    CHECK(grown == block);
    CHECK_OK(fabosd_memmon_unwatch(mon, grown, 2 * MIB));
    CHECK(!is_taken(page_of(grown)) && !is_taken(page_of(grown + 4 * MIB - 1)));
    CHECK_EQ(count_mappings(grown, 4 * MIB), 0);
    free(grown);
    fabosd_memmon_close(mon);
}
