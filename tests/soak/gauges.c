#include "soak/soak.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Only a sanitizer defines it. NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*) */
__attribute__((weak)) size_t __sanitizer_get_current_allocated_bytes(void);

/* The allowances are for tables that grow to the highest descriptor, and for malloc's arenas. What
 * malloc caches for a thread counts as in use, so GLIBC_TUNABLES must turn that cache off. */
static const struct {
    const char *name;
    int64_t allowance;
    bool sanitizer_moves_it;
} gauges[GAUGES] = {
    [DESCRIPTORS] = {"descriptors", 0, false},
    [THREADS] = {"threads", 0, false},
    [MAPPINGS] = {"mappings", 4, true},
    [HEAP_BYTES] = {"heap bytes", 16 * KIB, false},
    [RESIDENT_KIB] = {"resident KiB", 2048, true},
};

static bool is_sanitized(void)
{
    return __sanitizer_get_current_allocated_bytes != NULL;
}

static int64_t heap_bytes(void)
{
    if (is_sanitized())
        return (int64_t)__sanitizer_get_current_allocated_bytes();
    const struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

static int64_t count_mappings(void)
{
    char *text = NULL;
    int64_t lines = 0;
    CHECK(fabosd_file_load(&text, "/proc/self", "maps", 64 * MIB) > 0);
    for (const char *at = text; (at = strchr(at, '\n')) != NULL; at++)
        lines++;
    free(text);
    return lines;
}

static int64_t status_field(const char *key)
{
    char text[8192];
    CHECK(fabosd_file_read("/proc/self", "status", text, sizeof text) > 0);
    const char *line = strstr(text, key);
    CHECK(line != NULL);
    return strtoll(line + strlen(key), NULL, 10);
}

struct gauges read_gauges(void)
{
    return (struct gauges){{[DESCRIPTORS] = count_open_fds(),
                            [THREADS] = status_field("\nThreads:"),
                            [MAPPINGS] = count_mappings(),
                            [HEAP_BYTES] = heap_bytes(),
                            [RESIDENT_KIB] = status_field("\nVmRSS:")}};
}

static bool is_judged(int gauge)
{
    return !is_sanitized() || !gauges[gauge].sanitizer_moves_it;
}

bool stays_flat(const struct gauges *first, const struct gauges *now)
{
    for (int i = 0; i < GAUGES; i++) {
        if (is_judged(i) && now->value[i] > first->value[i] + gauges[i].allowance) {
            (void)fprintf(stderr, "%s grew from %" PRId64 " to %" PRId64 "\n", gauges[i].name,
                          first->value[i], now->value[i]);
            return false;
        }
    }
    return true;
}

void print_gauges(const struct gauges *first, const struct gauges *last)
{
    for (int i = 0; i < GAUGES; i++)
        printf("%-14s %10" PRId64 " at first, %" PRId64 " at last%s\n", gauges[i].name,
               first->value[i], last->value[i],
               is_judged(i) ? "" : " (not judged under a sanitizer)");
}
