/* Reading small files whole. */
#include "core/base/util.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int open_path(const char *path)
{
    int fd;
    do {
        fd = fabosd__check(open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY));
    } while (fd == -EINTR);
    return fd;
}

/* Files are read at the bottom of deep calls, so only a short path is put together on the stack. */
static int open_file(const char *dir, const char *name)
{
    if (name == NULL)
        return -EINVAL;
    if (dir == NULL)
        return open_path(name);
    const size_t size = strlen(dir) + strlen(name) + 2;
    if (size > PATH_MAX)
        return -ENAMETOOLONG;
    char room[256];
    char *path = size <= sizeof room ? room : malloc(size);
    if (path == NULL)
        return -ENOMEM;
    (void)stpcpy(stpcpy(stpcpy(path, dir), "/"), name);
    const int fd = open_path(path);
    if (path != room)
        free(path);
    return fd;
}

/* Reads until the buffer is full or the file ends. */
static ssize_t fill(int fd, char *buf, size_t size)
{
    size_t length = 0;
    while (length < size) {
        const ssize_t got = read(fd, buf + length, size - length);
        if (got == 0)
            break;
        if (got > 0)
            length += (size_t)got;
        else if (errno != EINTR)
            return fabosd__errno();
    }
    return (ssize_t)length;
}

/* A text that may run on past the caller's buffer, by no more than its line end. */
struct text {
    const char *head;
    size_t head_size;
    char tail[8];
    size_t length;
};

static bool strip(struct text *text, char byte)
{
    if (text->length == 0)
        return false;
    const size_t last = text->length - 1;
    if ((last < text->head_size ? text->head[last] : text->tail[last - text->head_size]) != byte)
        return false;
    text->length--;
    return true;
}

static ssize_t read_line(int fd, char *buf, size_t size)
{
    struct text text = {.head = buf, .head_size = size};
    const ssize_t head = fill(fd, buf, size);
    if (head < 0)
        return head;
    const ssize_t tail = (size_t)head == size ? fill(fd, text.tail, sizeof text.tail) : 0;
    if (tail < 0)
        return tail;
    if ((size_t)tail == sizeof text.tail)
        return -EOVERFLOW;

    text.length = (size_t)(head + tail);
    strip(&text, '\0');
    if (strip(&text, '\n'))
        strip(&text, '\r');
    strip(&text, '\0');
    return text.length < size ? (ssize_t)text.length : -EOVERFLOW;
}

ssize_t fabosd_file_read(const char *dir, const char *name, char *buf, size_t size)
{
    if (size == 0)
        return -EOVERFLOW;
    const int fd = open_file(dir, name);
    ssize_t length = fd;
    if (fd >= 0) {
        length = read_line(fd, buf, size);
        (void)close(fd);
    }
    buf[length < 0 ? 0 : length] = '\0';
    return length;
}

/* Grows `*data` as it goes. Reading one byte past the limit is what shows the file to be longer. */
static ssize_t read_all(int fd, size_t limit, char **data)
{
    size_t length = 0;
    for (size_t capacity = 4096;; capacity *= 2) {
        if (capacity > limit)
            capacity = limit + 1;
        char *grown = realloc(*data, capacity);
        if (grown == NULL)
            return -ENOMEM;
        *data = grown;
        const ssize_t got = fill(fd, grown + length, capacity - length);
        if (got < 0)
            return got;
        length += (size_t)got;
        if (length > limit)
            return -EFBIG;
        if (length < capacity) {
            grown[length] = '\0';
            return (ssize_t)length;
        }
    }
}

ssize_t fabosd_file_load(char **out, const char *dir, const char *name, size_t limit)
{
    const int fd = open_file(dir, name);
    if (fd < 0)
        return fd;
    char *data = NULL;
    const ssize_t length = read_all(fd, limit < SSIZE_MAX ? limit : SSIZE_MAX - 1, &data);
    (void)close(fd);
    if (length >= 0)
        *out = data;
    else
        free(data);
    return length;
}
