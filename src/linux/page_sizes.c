/* Page sizes, from sysfs and /proc. */
#include "core/pages/sys.h"
#include "linux/linux.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Sizes are powers of two, so one word holds a set of them. */
typedef size_t size_set;

/* The bytes in "KEY 2048 kB", or 0 for another line. */
static uint64_t field(const char *line, const char *key)
{
    const size_t length = strlen(key);
    return strncmp(line, key, length) == 0 ? strtoull(line + length, NULL, 10) * 1024 : 0;
}

static int add_pool(void *arg, int dir_fd, const char *name)
{
    const size_t size = (size_t)field(name, "hugepages-");
    (void)dir_fd;
    if (fabosd__is_power_of_two(size))
        *(size_set *)arg |= size;
    return 0;
}

/* What the kernel lacks, or hides from this process, counts as no size at all. */
static int unless_absent(int rc)
{
    return rc == -ENOENT || rc == -EACCES || rc == -EPERM ? 0 : rc;
}

static int add_reserved(size_set *sizes)
{
    return unless_absent(fabosd__each_entry("/sys/kernel/mm/hugepages", add_pool, sizes));
}

static int add_transparent(size_set *sizes)
{
    int64_t size = 0;
    const int rc = fabosd_file_read_int(&size, FABOSD__THP_DIR, "hpage_pmd_size");
    if (size > 0 && fabosd__is_power_of_two((size_t)size))
        *sizes |= (size_t)size;
    /* A container may mask the file with an empty one. */
    return rc == -EINVAL || rc == -ERANGE || rc == -EOVERFLOW ? 0 : unless_absent(rc);
}

size_t fabosd__pmd_size(void)
{
    size_t size = 0;
    (void)add_transparent(&size);
    return size;
}

int fabosd__list_page_sizes(size_t *sizes, int max)
{
    size_set all = fabosd_page_size();
    int rc = add_transparent(&all);
    if (rc == 0)
        rc = add_reserved(&all);
    if (rc != 0)
        return rc;
    int count = 0;
    for (size_set left = all; left != 0; left &= left - 1, count++) {
        if (count < max)
            sizes[count] = left & ~(left - 1);
    }
    return count;
}

int fabosd__reserved_page_size(size_t *size)
{
    if (*size != 0) {
        size_set sizes = 0;
        const int rc = add_reserved(&sizes);
        return rc != 0 || (sizes & *size) != 0 ? rc : -ENOTSUP;
    }

    char *text = NULL;
    const ssize_t length = fabosd_file_load(&text, "/proc", "meminfo", 1 << 16);
    if (length < 0)
        return length == -ENOENT ? -ENOTSUP : (int)length;
    const char *line = strstr(text, "Hugepagesize:");
    const size_t found = line != NULL ? (size_t)field(line, "Hugepagesize:") : 0;
    free(text);
    if (!fabosd__is_power_of_two(found))
        return -ENOTSUP;
    *size = found;
    return 0;
}

/* One entry of "smaps". That of /proc/self is empty once the main thread has ended. */
struct mapping {
    uint64_t page_size, resident, resident_huge;
};

static int find_mapping(struct mapping *out, FILE *smaps, uintptr_t addr)
{
    char *line = NULL;
    size_t capacity = 0;
    bool found = false;
    int rc = 0;
    for (;;) {
        if (getline(&line, &capacity, smaps) < 0) {
            rc = feof(smaps) ? 0 : fabosd__errno();
            break;
        }
        char *end = NULL;
        const uint64_t start = strtoull(line, &end, 16);
        if (*end == '-') {
            if (found || start > addr)
                break;
            found = addr < strtoull(end + 1, NULL, 16);
        } else if (found) {
            out->page_size += field(line, "KernelPageSize:");
            out->resident += field(line, "Rss:");
            out->resident_huge += field(line, "AnonHugePages:") + field(line, "ShmemPmdMapped:") +
                                  field(line, "FilePmdMapped:");
        }
    }
    free(line);
    return rc != 0 || found ? rc : -EFAULT;
}

int fabosd__page_size_of(size_t *out, const void *addr)
{
    FILE *smaps = fopen("/proc/thread-self/smaps", "re");
    if (smaps == NULL)
        return fabosd__errno();
    struct mapping mapping = {0};
    int rc = find_mapping(&mapping, smaps, (uintptr_t)addr);
    (void)fclose(smaps);
    if (rc != 0)
        return rc;
    const bool all_huge = mapping.resident > 0 && mapping.resident_huge == mapping.resident;
    size_t size = all_huge ? 0 : (size_t)mapping.page_size;
    rc = all_huge ? add_transparent(&size) : 0;
    if (rc == 0)
        *out = size != 0 ? size : fabosd_page_size();
    return rc;
}
