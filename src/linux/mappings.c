/* Asks PROCMAP_QUERY, or else reads the text of the same file. */
#include "linux/mappings.h"
#include "core/base/fd.h"
#include "linux/abi.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* That of /proc/self is empty once the main thread has ended. */
#define MAPS "/proc/thread-self/maps"

#define HEAP_NAME "[heap]"
#define ANY_ACCESS                                                                                 \
    (FABOSD__PROCMAP_QUERY_VMA_READABLE | FABOSD__PROCMAP_QUERY_VMA_WRITABLE |                     \
     FABOSD__PROCMAP_QUERY_VMA_EXECUTABLE)

struct entry {
    uintptr_t start, end;
    enum fabosd__mapping_kind kind;
    bool accessible, below_break;
};

static enum fabosd__mapping_kind kind_of(bool shared, uint64_t inode, const char *name)
{
    if (strncmp(name, "/SYSV", 5) == 0)
        return FABOSD__MAPPING_SYSV;
    /* Anonymous huge pages have a file of the kernel's own, which nobody can truncate. */
    const bool anonymous = inode == 0 || strcmp(name, "/anon_hugepage (deleted)") == 0;
    return anonymous && !shared ? FABOSD__MAPPING_ANONYMOUS : FABOSD__MAPPING_OBJECT;
}

static int ask(struct entry *out, int maps, uintptr_t addr)
{
    char name[PATH_MAX];
    name[0] = '\0';
    struct fabosd__procmap_query query = {.size = sizeof query,
                                          .query_addr = addr,
                                          .vma_name_size = sizeof name,
                                          .vma_name_addr = (uintptr_t)name};
    const int rc = fabosd__ioctl(maps, FABOSD__PROCMAP_QUERY, &query);
    const bool shared = query.vma_flags & FABOSD__PROCMAP_QUERY_VMA_SHARED;
    if (rc == 0)
        *out = (struct entry){.start = (uintptr_t)query.vma_start,
                              .end = (uintptr_t)query.vma_end,
                              .kind = kind_of(shared, query.inode, name),
                              .accessible = query.vma_flags & ANY_ACCESS,
                              .below_break = strcmp(name, HEAP_NAME) == 0};
    return rc;
}

static char *next_field(char *at)
{
    at += strcspn(at, " ");
    return at + strspn(at, " ");
}

/* "start-end rwxp offset major:minor inode name" */
static struct entry parse(char *line)
{
    char *at = NULL;
    struct entry entry = {.start = (uintptr_t)strtoull(line, &at, 16)};
    entry.end = (uintptr_t)strtoull(at + (*at == '-'), &at, 16);
    char *modes = next_field(at);
    char *inode = next_field(next_field(next_field(modes)));
    char *name = next_field(inode);
    name[strcspn(name, "\n")] = '\0';
    entry.accessible = strncmp(modes, "---", 3) != 0;
    entry.below_break = strcmp(name, HEAP_NAME) == 0;
    entry.kind = kind_of(modes[strcspn(modes, "ps")] == 's', strtoull(inode, NULL, 10), name);
    return entry;
}

/* Finds the first two mappings that end above `addr`, and returns the number of lines read. */
static int scan(struct entry found[2], uintptr_t addr)
{
    FILE *maps = fopen(MAPS, "re");
    if (maps == NULL)
        return fabosd__errno();
    char *line = NULL;
    size_t capacity = 0;
    int rc = 0;
    for (size_t count = 0; count < 2; rc++) {
        if (getline(&line, &capacity, maps) < 0) {
            rc = feof(maps) ? rc : fabosd__errno();
            break;
        }
        const struct entry entry = parse(line);
        if (entry.end > addr)
            found[count++] = entry;
    }
    free(line);
    (void)fclose(maps);
    return rc;
}

int fabosd__mappings_open(void)
{
    int fd;
    do {
        fd = fabosd__fd_adopt(open(MAPS, O_RDONLY | O_CLOEXEC));
    } while (fd == -EINTR);
    return fd;
}

int fabosd__mapping_at(struct fabosd__mapping *out, int maps, uintptr_t addr)
{
    struct entry found[2] = {{0}};
    int rc = ask(&found[0], maps, addr);
    if (rc == 0)
        (void)ask(&found[1], maps, found[0].end);
    else if (rc != -ENOENT && (rc = scan(found, addr)) < 0)
        return rc;
    if (addr < found[0].start || addr >= found[0].end)
        return -EFAULT;

    const bool reserve = found[1].start == found[0].end && !found[1].accessible &&
                         found[1].kind == FABOSD__MAPPING_ANONYMOUS;
    *out = (struct fabosd__mapping){.start = found[0].start,
                                    .end = found[0].end,
                                    .reserve_end = reserve ? found[1].end : 0,
                                    .kind = found[0].kind,
                                    .below_break = found[0].below_break};
    return 0;
}

int fabosd__mappings_count(void)
{
    struct entry none[2];
    return scan(none, UINTPTR_MAX);
}
