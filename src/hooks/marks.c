#include "hooks/marks.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

#define LAST_ADDRESS (UINTPTR_MAX >> (WORD_BITS - ADDRESS_BITS))

struct leaf *_Atomic leaves[LEAF_COUNT];

enum action {
    FIND,
    SET,
    CLEAR
};

/* Acts on the bits of a range within one leaf. FIND returns whether any is set. */
static bool visit_leaf(struct leaf *leaf, uintptr_t first, uintptr_t last, enum action action)
{
    _Atomic uintptr_t *const end = &leaf->words[last % LEAF_SPAN / WORD_SPAN];
    uintptr_t bits = UINTPTR_MAX << first / GRAIN % WORD_BITS;
    for (_Atomic uintptr_t *word = &leaf->words[first % LEAF_SPAN / WORD_SPAN]; word <= end;
         word++) {
        if (word == end)
            bits &= UINTPTR_MAX >> (WORD_BITS - 1 - last / GRAIN % WORD_BITS);
        if (action == SET)
            *word |= bits;
        else if (action == CLEAR && (*word & bits) != 0)
            *word &= ~bits;
        else if (action == FIND && (*word & bits) != 0)
            return true;
        bits = UINTPTR_MAX;
    }
    return false;
}

static bool visit(uintptr_t first, uintptr_t last, enum action action)
{
    for (;;) {
        struct leaf *leaf = leaves[first / LEAF_SPAN];
        const uintptr_t leaf_last = first | (LEAF_SPAN - 1);
        if (leaf != NULL && visit_leaf(leaf, first, last < leaf_last ? last : leaf_last, action))
            return true;
        if (last <= leaf_last)
            return false;
        first = leaf_last + 1;
    }
}

static int add_leaf(struct leaf *_Atomic *place)
{
    struct leaf *none = NULL;
    struct leaf *leaf =
        mmap(NULL, sizeof *leaf, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (leaf == MAP_FAILED)
        return -ENOMEM;
    if (!atomic_compare_exchange_strong(place, &none, leaf))
        (void)munmap(leaf, sizeof *leaf);
    return 0;
}

static int mark(uintptr_t first, uintptr_t last)
{
    if (first > last || last / LEAF_SPAN >= LEAF_COUNT)
        return -ENOTSUP;
    for (uintptr_t i = first / LEAF_SPAN; i <= last / LEAF_SPAN; i++)
        if (leaves[i] == NULL && add_leaf(&leaves[i]) != 0)
            return -ENOMEM;
    (void)visit(first, last, SET);
    return 0;
}

struct fabosd__hooks shared = {.version = FABOSD__HOOKS_VERSION, .mark = mark};

void release(const void *addr, size_t size)
{
    const uintptr_t start = (uintptr_t)addr;
    if (size == 0 || start / LEAF_SPAN >= LEAF_COUNT)
        return;
    const uintptr_t first = start - start % GRAIN;
    const uintptr_t last =
        size - 1 < LAST_ADDRESS - start ? (start + (size - 1)) | (GRAIN - 1) : LAST_ADDRESS;
    if (!visit(first, last, FIND))
        return;

    /* Once a mark is gone, another thread may release its memory without a word. So from before
     * that until the entry stands, subscribers must see a release in flight. */
    struct fabosd__hooks_release *entry = &shared.ring[shared.begun++ % FABOSD__HOOKS_RING];
    (void)visit(first, last, CLEAR);
    atomic_store_explicit(&entry->first, first, memory_order_release);
    atomic_store_explicit(&entry->last, last, memory_order_release);
    shared.done++;
}

/* The threads that were in flight do not exist in a child, and no subscription does. */
static void settle(void)
{
    shared.done = shared.begun;
}

__attribute__((constructor)) static void prepare_for_fork(void)
{
    (void)pthread_atfork(NULL, NULL, settle);
}
