/* Sends from one address many times, and registers it only when it has new pages. */
#include <fabosd.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define SIZE ((size_t)1 << 20)

/* A provider would call ibv_reg_mr() and ibv_dereg_mr() in these two. */
static int pin(void *arg, void *addr, size_t size, uint32_t access, void **handle)
{
    (void)arg, (void)access;
    printf("pin %zu bytes\n", size);
    *handle = addr;
    return 0;
}

static void unpin(void *arg, void *handle)
{
    (void)arg, (void)handle;
    puts("unpin");
}

static void check(int rc, const char *what)
{
    if (rc < 0) {
        (void)fprintf(stderr, "regcache: cannot %s: %s\n", what, strerror(-rc));
        exit(EXIT_FAILURE);
    }
}

static void send_from(struct fabosd_regcache *cache, char *buffer, size_t size)
{
    const struct fabosd_region *region = NULL;
    check(fabosd_regcache_get(&region, cache, buffer, size, 0), "register");
    printf("send %zu bytes\n", size); /* with region->handle */
    fabosd_regcache_put(cache, region);
}

int main(void)
{
    const struct fabosd_regcache_opts opts = {.pin = pin, .unpin = unpin};
    struct fabosd_regcache *cache = NULL;
    check(fabosd_regcache_open(&cache, &opts), "open a cache");

    char *buffer = NULL;
    for (int round = 0; round < 2; round++) {
        /* The second time, this puts other pages at the same address. */
        const int place = buffer != NULL ? MAP_FIXED : 0;
        buffer = mmap(buffer, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | place, -1, 0);
        check(buffer != MAP_FAILED ? 0 : -errno, "map a buffer");
        send_from(cache, buffer, SIZE);
        send_from(cache, buffer + 100, 64);
    }

    struct fabosd_regcache_stats stats;
    fabosd_regcache_stats(&stats, cache);
    fabosd_regcache_close(cache);
    if (stats.backend == FABOSD_MEMMON_AUTO)
        puts("no memory monitor works here, so nothing was cached");
    else
        printf("%d hits, %d misses\n", (int)stats.hits, (int)stats.misses);
    return EXIT_SUCCESS;
}
