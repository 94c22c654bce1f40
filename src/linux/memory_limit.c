/* The room under the limits of memory cgroups, of either version. Past a limit the kernel does not
 * fail a fault: it kills a process, or at memory.high slows it to a crawl. */
#include "core/base/util.h"
#include "core/pages/sys.h"
#include "linux/cgroup.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

#define UNLIMITED  (INT64_MAX / 4)    /* so that a sum of a few cannot overflow */
#define MARGIN     ((int64_t)2 << 20) /* left free for the host's next steps */
#define MIN_GRANT  ((int64_t)2 << 20)
#define MAX_CREDIT ((int64_t)1 << 20)
#define PLENTY     ((int64_t)1 << 30) /* with this much to spare, a rough count will do */
#define RIVALS     64 /* a grant is this share of what is spare, as others may be taking theirs */

struct version {
    const char *mount, *limit, *soft_limit, *usage, *swap_limit, *swap_usage;
    const char *caches[3]; /* lines of memory.stat that the kernel can reclaim */
};

static const struct version v1 = {
    .mount = "/sys/fs/cgroup/memory",
    .limit = "memory.limit_in_bytes",
    .usage = "memory.usage_in_bytes",
    .swap_limit = "memory.memsw.limit_in_bytes", /* these two count memory and swap together */
    .swap_usage = "memory.memsw.usage_in_bytes",
    .caches = {"\ntotal_active_file ", "\ntotal_inactive_file "},
};

static const struct version v2 = {
    .mount = "/sys/fs/cgroup",
    .limit = "memory.max",
    .soft_limit = "memory.high",
    .usage = "memory.current",
    .swap_limit = "memory.swap.max",
    .swap_usage = "memory.swap.current",
    .caches = {"\nactive_file ", "\ninactive_file ", "\nslab_reclaimable "},
};

/* The bytes that the tightest limit of each kind leaves. */
struct room {
    int64_t memory, swap, both;
};

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* The word "max" gives `otherwise` too. */
static int64_t number(const char *dir, const char *name /* or NULL */, int64_t otherwise)
{
    int64_t value = 0;
    const bool known = name != NULL && fabosd_file_read_int(&value, dir, name) == 0 && value >= 0;
    return known ? least(value, UNLIMITED) : otherwise;
}

static int64_t reclaimable(const struct version *version, const char *dir)
{
    char *text = NULL;
    if (fabosd_file_load(&text, dir, "memory.stat", 1 << 16) < 0)
        return UNLIMITED; /* nothing is refused on a guess */
    /* Version 1 does not tell the kernel's caches from its other memory. */
    int64_t total = version == &v1 ? number(dir, "memory.kmem.usage_in_bytes", 0) : 0;
    for (size_t i = 0; i < FABOSD__COUNT(version->caches) && version->caches[i] != NULL; i++) {
        const char *line = strstr(text, version->caches[i]);
        const int64_t bytes = line ? strtoll(line + strlen(version->caches[i]), NULL, 10) : 0;
        total += bytes > 0 ? least(bytes, UNLIMITED) : 0;
    }
    free(text);
    return least(total, UNLIMITED);
}

static void narrow(struct room *room, const struct version *version, const char *dir, int64_t need)
{
    const int64_t limit =
        least(number(dir, version->limit, UNLIMITED), number(dir, version->soft_limit, UNLIMITED));
    int64_t cached = 0;
    if (limit < UNLIMITED) {
        const int64_t unused = limit - number(dir, version->usage, 0);
        cached = unused - need < PLENTY ? reclaimable(version, dir) : 0;
        room->memory = least(room->memory, unused + cached);
    }
    const int64_t swap_limit =
        room->swap > 0 ? number(dir, version->swap_limit, UNLIMITED) : UNLIMITED;
    if (swap_limit == UNLIMITED)
        return;
    const int64_t left = swap_limit - number(dir, version->swap_usage, 0);
    if (version == &v1)
        room->both = least(room->both, left + cached);
    else
        room->swap = least(room->swap, left > 0 ? left : 0);
}

/* Returns the folder of the caller's cgroup for free(), or NULL. */
static char *own_cgroup(const struct version **version)
{
    char *lines = NULL;
    if (fabosd_file_load(&lines, "/proc/thread-self", "cgroup", 1 << 16) < 0)
        return NULL;
    const struct fabosd__cgroup cgroup = fabosd__cgroup_find(lines, "memory");
    const char *path = cgroup.path;
    *version = cgroup.unified ? &v2 : &v1;
    char *dir = NULL;
    /* Dots lead out of the caller's cgroup namespace, where no limit can be seen. */
    if (path != NULL && strncmp(path, "/..", 3) != 0) {
        const size_t size = strlen((*version)->mount) + strlen(path) + 1;
        dir = malloc(size);
        if (dir != NULL)
            (void)snprintf(dir, size, "%s%s", (*version)->mount, path[1] != '\0' ? path : "");
    }
    free(lines);
    return dir;
}

/* At a swappiness of 0, a cgroup at its limit does not swap at all. */
static int64_t usable_swap(const struct version *version, const char *dir)
{
    struct sysinfo system;
    if (sysinfo(&system) != 0 || system.freeswap == 0)
        return 0;
    const int64_t swappiness = version == &v1 ? number(dir, "memory.swappiness", 1)
                                              : number("/proc/sys/vm", "swappiness", 1);
    return swappiness > 0 ? (int64_t)system.freeswap * system.mem_unit : 0;
}

/* What would be left after `need` more bytes. A container may have its own cgroup mounted as the
 * root, and then the folders on the way up to it are simply absent. */
static int64_t spare_after(int64_t need, bool locked)
{
    const struct version *version = NULL;
    char *dir = own_cgroup(&version);
    if (dir == NULL)
        return UNLIMITED;
    struct room room = {UNLIMITED, locked ? 0 : usable_swap(version, dir), UNLIMITED};
    for (; strlen(dir) >= strlen(version->mount); *strrchr(dir, '/') = '\0')
        narrow(&room, version, dir, need);
    free(dir);
    return room.memory == UNLIMITED ? UNLIMITED : least(room.memory + room.swap, room.both) - need;
}

size_t fabosd__memory_grant(size_t size, bool locked)
{
    /* Reading the files costs more than a few pages do, so small requests share one reading. */
    static atomic_size_t credit = 64 << 10;
    for (size_t left = atomic_load(&credit); size <= left;) {
        if (atomic_compare_exchange_weak(&credit, &left, left - size))
            return size;
    }

    /* Page tables and the index of a file's pages each take about a 500th more. */
    const int64_t bytes = least((int64_t)(size / 2), UNLIMITED / 2) * 2;
    const int64_t spare = spare_after(bytes + bytes / 128 + MARGIN, locked);
    atomic_store(&credit, spare > 0 ? (size_t)least(spare / RIVALS, MAX_CREDIT) : 0);
    if (spare < 0)
        return 0;
    const int64_t grant = (spare / RIVALS / MIN_GRANT + 1) * MIN_GRANT;
    return grant < bytes ? (size_t)grant : size;
}
