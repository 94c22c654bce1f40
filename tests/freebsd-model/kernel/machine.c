/* The machine's settings, and the files that hold what its processes share. */
#include "model.h"

#include <stdarg.h>
#include <stdlib.h>

struct freebsd_model freebsd_model = {.large_pages = 32};

void not_modelled(const char *call, const char *condition)
{
    (void)fprintf(stderr, "FreeBSD model: %s is modelled only where %s\n", call, condition);
    abort();
}

char *machine_path(char path[PATH_MAX], const char *directory, const char *name)
{
    const char *root = getenv("FREEBSD_MODEL_ROOT");
    if (root == NULL) {
        (void)fputs("FreeBSD model: run this through tests/freebsd-model/boot\n", stderr);
        abort();
    }
    (void)snprintf(path, PATH_MAX, "%s/%s/%s", root, directory, name);
    return path;
}

FILE *open_text(const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it misses va_start after one file */
    (void)vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    return fopen(path, "re");
}

cpuset_t read_list(const char *path)
{
    cpuset_t list = {0};
    char text[4096] = "";
    FILE *file = open_text("%s", path);
    if (file == NULL)
        return list;
    for (char *at = fgets(text, sizeof text, file); at != NULL && *at >= '0'; at++) {
        const long first = strtol(at, &at, 10);
        const long last = *at == '-' ? strtol(at + 1, &at, 10) : first;
        for (long number = first; number <= last; number++)
            CPU_SET(number, &list);
    }
    (void)fclose(file);
    return list;
}

void close_own(int fd)
{
    const int saved = errno;
    (void)syscall(SYS_close, fd);
    errno = saved;
}
