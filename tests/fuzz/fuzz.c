#include "fuzz/fuzz.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

/* A copy of the exact size lets the sanitizer see a read past the NUL. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = malloc(size + 1);
    CHECK(text != NULL);
    memcpy(text, data, size);
    text[size] = '\0';
    fuzz(text, size);
    free(text);
    return 0;
}

/* ---- Checks ---- */

void test_pass(void)
{
}

void test_fail(const char *file, unsigned line, const char *condition)
{
    (void)dprintf(STDERR_FILENO, "%s:%u: failed: %s\n", file, line, condition);
    abort();
}

void test_skip(const char *why)
{
    test_fail(__FILE__, __LINE__, why);
}

void test_show_numbers(const char *what, int64_t actual, int64_t expected)
{
    (void)dprintf(STDERR_FILENO, "%s is %" PRId64 ", expected %" PRId64 "\n", what, actual,
                  expected);
}

bool test_same_text(const char *what, const char *actual, const char *expected)
{
    const bool same = strcmp(actual, expected) == 0;
    if (!same)
        (void)dprintf(STDERR_FILENO, "%s is \"%s\", expected \"%s\"\n", what, actual, expected);
    return same;
}

bool is_filled(const void *bytes, size_t size, uint8_t value)
{
    const uint8_t *first = bytes;
    return size == 0 || (*first == value && memcmp(first, first + 1, size - 1) == 0);
}

char *text_of(const char *format, ...)
{
    char *text = NULL;
    va_list args;
    va_start(args, format);
    CHECK(vasprintf(&text, format, args) >= 0);
    va_end(args);
    return text;
}

void check_error(const struct fabosd_error *err, const char *text)
{
    const size_t length = strnlen(err->message, sizeof err->message);
    CHECK(err->offset <= strlen(text));
    CHECK(length > 0 && length < sizeof err->message);
    for (size_t i = 0; i < length; i++)
        CHECK(err->message[i] >= ' ' && err->message[i] <= '~');
}

/* ---- Files ---- */

static const char *served, *hidden;
static char served_path[32];

void serve_file(const char *name, const void *bytes, size_t size)
{
    static int fd = -1;
    if (fd < 0) {
        fd = memfd_create("served", MFD_CLOEXEC);
        (void)snprintf(served_path, sizeof served_path, "/proc/self/fd/%d", fd);
    }
    CHECK_EQ(pwrite(fd, bytes, size, 0), size);
    CHECK_OK(ftruncate(fd, (off_t)size));
    served = name;
    hidden = NULL;
}

void hide_file(const char *name)
{
    hidden = name;
}

static const char *redirected(const char *path)
{
    if (hidden != NULL && strcmp(basename(path), hidden) == 0)
        return "";
    return served != NULL && strcmp(basename(path), served) == 0 ? served_path : path;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*) */
int __real_open64(const char *path, int flags, mode_t mode);
int __wrap_open64(const char *path, int flags, mode_t mode)
{
    return __real_open64(redirected(path), flags, mode);
}

FILE *__real_fopen64(const char *path, const char *mode);
FILE *__wrap_fopen64(const char *path, const char *mode)
{
    return __real_fopen64(redirected(path), mode);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */
