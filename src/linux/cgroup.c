#include "linux/cgroup.h"

#include <string.h>

bool fabosd__cgroup_lists(const char *words, const char *controller)
{
    const size_t length = strlen(controller);
    for (const char *at = words; (at = strstr(at, controller)) != NULL; at++) {
        if ((at == words || at[-1] == ',') && (at[length] == '\0' || at[length] == ','))
            return true;
    }
    return false;
}

/* A line is "ID:CONTROLLERS:PATH". Version 2 names no controllers, and has all that are left. */
struct fabosd__cgroup fabosd__cgroup_find(char *lines, const char *controller)
{
    struct fabosd__cgroup found = {.unified = true};
    char *rest = NULL;
    for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char *controllers = strchr(line, ':');
        char *path = controllers != NULL ? strchr(++controllers, ':') : NULL;
        if (path == NULL || path[1] != '/')
            continue;
        *path++ = '\0';
        if (fabosd__cgroup_lists(controllers, controller))
            return (struct fabosd__cgroup){.path = path};
        if (*controllers == '\0')
            found.path = path;
    }
    return found;
}
