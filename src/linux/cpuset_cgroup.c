/* The CPUs of a thread's cpuset, from the files of its cgroup, of either version. */
#include "linux/cpuset_cgroup.h"
#include "core/base/util.h"
#include "linux/cgroup.h"
#include "linux/threads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A line of "mountinfo". */
struct mount {
    const char *root, *point, *type, *options;
};

/* Cuts the next word off a line, and undoes its escapes, which look like "\040". */
static const char *next_word(char **line)
{
    char *word = *line;
    char *to = word;
    char *from = word;
    while (*from != '\0' && *from != ' ' && *from != '\n') {
        if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
            *to++ = (char)((from[1] - '0') * 64 + (from[2] - '0') * 8 + (from[3] - '0'));
            from += 4;
        } else {
            *to++ = *from++;
        }
    }
    *line = from + (*from != '\0');
    *to = '\0';
    return word;
}

/* "ID PARENT DEVICE ROOT POINT FLAGS [TAG...] - TYPE SOURCE OPTIONS" */
static struct mount parse_mount(char *line)
{
    struct mount mount;
    for (int i = 0; i < 4; i++)
        mount.root = next_word(&line);
    mount.point = next_word(&line);
    while (*line != '\0' && strcmp(next_word(&line), "-") != 0) {
    }
    mount.type = next_word(&line);
    (void)next_word(&line);
    mount.options = next_word(&line);
    return mount;
}

/* Returns the cgroup's path below the mount point, or NULL if the mount does not show it. */
static const char *path_below(const struct mount *mount, const struct fabosd__cgroup *cgroup)
{
    if (strcmp(mount->type, cgroup->unified ? "cgroup2" : "cgroup") != 0 ||
        (!cgroup->unified && !fabosd__cgroup_lists(mount->options, "cpuset")))
        return NULL;
    const size_t length = strcmp(mount->root, "/") != 0 ? strlen(mount->root) : 0;
    if (strncmp(cgroup->path, mount->root, length) != 0)
        return NULL;
    /* Dots lead out of the caller's cgroup namespace. */
    const char *below = cgroup->path + length;
    return (*below == '/' || *below == '\0') && strncmp(below, "/..", 3) != 0 ? below : NULL;
}

/* In version 2, a cgroup without the controller shares the cpuset of an ancestor. */
static int read_cpus(struct fabosd_cpuset *out, const char *point, const char *below, bool unified)
{
    const size_t size = strlen(point) + strlen(below) + 1;
    char *dir = malloc(size);
    if (dir == NULL)
        return -ENOMEM;
    (void)snprintf(dir, size, "%s%s", point, below);
    int rc = fabosd_file_read_cpuset(out, dir,
                                     unified ? "cpuset.cpus.effective" : "cpuset.effective_cpus");
    while (rc == -ENOENT && unified && strlen(dir) > strlen(point)) {
        *strrchr(dir, '/') = '\0';
        rc = fabosd_file_read_cpuset(out, dir, "cpuset.cpus.effective");
    }
    free(dir);
    return rc;
}

static int search_mounts(struct fabosd_cpuset *out, const struct fabosd__cgroup *cgroup)
{
    FILE *mounts = fopen("/proc/thread-self/mountinfo", "re");
    if (mounts == NULL)
        return fabosd__errno();
    char *line = NULL;
    size_t capacity = 0;
    int rc = -ENOENT;
    while (rc == -ENOENT) {
        if (getline(&line, &capacity, mounts) < 0) {
            rc = feof(mounts) ? rc : fabosd__errno();
            break;
        }
        const struct mount mount = parse_mount(line);
        const char *below = path_below(&mount, cgroup);
        if (below != NULL)
            rc = read_cpus(out, mount.point, below, cgroup->unified);
    }
    free(line);
    (void)fclose(mounts);
    return rc;
}

int fabosd__cpuset_cgroup_cpus(struct fabosd_cpuset *out, pid_t tid)
{
    char dir[FABOSD__TASK_DIR_SIZE] = "/proc/thread-self";
    const int trusted = tid != 0 ? fabosd__check_proc() : 0;
    if (trusted != 0)
        return trusted;
    if (tid != 0)
        fabosd__task_dir(dir, tid, tid);
    char *lines = NULL;
    const ssize_t length = fabosd_file_load(&lines, dir, "cgroup", 1 << 16);
    if (length < 0)
        return (int)length;
    const struct fabosd__cgroup cgroup = fabosd__cgroup_find(lines, "cpuset");
    const int rc = cgroup.path != NULL ? search_mounts(out, &cgroup) : -ENOENT;
    free(lines);
    return rc;
}
