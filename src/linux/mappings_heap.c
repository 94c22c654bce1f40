/* Tells malloc()'s memory from the program's own mappings. The kernel names only the heap below the
 * break. glibc's other memory is known by its headers, which are read through /proc, where no
 * address can fault. A header that is missed only makes a watch register the whole mapping. */
#include "core/base/fd.h"
#include "linux/mappings.h"

#include <fcntl.h>

/* A thread's arena grows in heaps of at most this size, which are aligned to it. */
#define ARENA_SPAN ((uintptr_t)1 << (sizeof(long) == 8 ? 26 : 20))

enum {
    BLOCK_IS_MAPPED = 2, /* in the size of a block that has a mapping of its own */
    MAX_BLOCKS = 64
};

struct arena_header {
    uintptr_t arena, previous_heap, size, accessible_size;
};

struct block_header {
    uintptr_t offset, size;
};

static bool peek(void *out, size_t size, int memory, uintptr_t addr)
{
    ssize_t got;
    do {
        got = pread(memory, out, size, (off_t)addr);
    } while (got < 0 && errno == EINTR);
    return got == (ssize_t)size;
}

static bool is_in_arena(int memory, int maps, const struct fabosd__mapping *mapping, uintptr_t addr)
{
    const uintptr_t page = fabosd_page_size();
    const uintptr_t base = addr - addr % ARENA_SPAN;
    struct fabosd__mapping first = *mapping;
    struct arena_header header;
    /* To read a device's memory could have effects. */
    if ((base < first.start && fabosd__mapping_at(&first, maps, base) != 0) ||
        first.kind != FABOSD__MAPPING_ANONYMOUS || !peek(&header, sizeof header, memory, base))
        return false;
    /* The arena itself follows the header of its first heap. */
    const uintptr_t offset = header.arena % ARENA_SPAN;
    return offset >= sizeof header && offset <= 4 * sizeof header &&
           (header.previous_heap == 0) == (header.arena - offset == base) &&
           (header.previous_heap % ARENA_SPAN | (header.size | header.accessible_size) % page) ==
               0 &&
           addr - base < header.size && header.size <= header.accessible_size &&
           header.accessible_size <= ARENA_SPAN;
}

/* Follows mapped blocks from `at` on, until one holds `addr`. */
static bool find_block(struct fabosd__range *out, int memory, const struct fabosd__mapping *mapping,
                       uintptr_t at, uintptr_t addr)
{
    struct block_header header;
    const uintptr_t padding = -sizeof header % _Alignof(max_align_t); /* 8 bytes on i386 */
    for (int i = 0; i < MAX_BLOCKS && peek(&header, sizeof header, memory, at + padding); i++) {
        const uintptr_t size = padding + header.size - BLOCK_IS_MAPPED;
        if (header.offset != padding || size == 0 || size % fabosd_page_size() != 0 ||
            size > mapping->end - at)
            return false;
        if (addr - at < size) {
            *out = (struct fabosd__range){.start = at, .end = at + size};
            return true;
        }
        at += size;
    }
    return false;
}

/* A block's header is in its first page, or in the page before if the block is page-aligned. From
 * further inside, it can be found only if nothing but blocks lies before it in the mapping. */
static bool is_in_block(struct fabosd__range *out, int memory,
                        const struct fabosd__mapping *mapping, uintptr_t addr)
{
    const uintptr_t before = addr - fabosd_page_size();
    return find_block(out, memory, mapping, addr, addr) ||
           (addr > mapping->start && find_block(out, memory, mapping, before, addr)) ||
           (before > mapping->start && find_block(out, memory, mapping, mapping->start, addr));
}

enum fabosd__heap_kind fabosd__heap_at(struct fabosd__range *block, int maps,
                                       const struct fabosd__mapping *mapping, uintptr_t addr)
{
    if (mapping->kind != FABOSD__MAPPING_ANONYMOUS)
        return FABOSD__HEAP_NONE;
    if (mapping->below_break)
        return FABOSD__HEAP_ARENA;
    int memory;
    do {
        memory = fabosd__fd_adopt(open("/proc/thread-self/mem", O_RDONLY | O_CLOEXEC));
    } while (memory == -EINTR);
    if (memory < 0)
        return FABOSD__HEAP_NONE;
    enum fabosd__heap_kind kind = FABOSD__HEAP_NONE;
    if (is_in_block(block, memory, mapping, addr))
        kind = FABOSD__HEAP_BLOCK;
    else if (is_in_arena(memory, maps, mapping, addr))
        kind = FABOSD__HEAP_ARENA;
    (void)close(memory);
    return kind;
}
