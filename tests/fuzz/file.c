/* The readers of small files, such as those of /sys. */
#include "fuzz/fuzz.h"

#include <inttypes.h>

static void check_load(const char *text, size_t size)
{
    char *loaded = NULL;
    if (size > 0)
        CHECK_EQ(fabosd_file_load(&loaded, NULL, "value", size - 1), -EFBIG);
    CHECK(loaded == NULL);
    CHECK_EQ(fabosd_file_load(&loaded, NULL, "value", size), size);
    CHECK_OK(memcmp(loaded, text, size + 1));
    free(loaded);
}

static ssize_t read_into(size_t room, const char *text)
{
    CHECK(room > 0);
    char *buf = malloc(room);
    const ssize_t length = fabosd_file_read(NULL, "value", buf, room);
    CHECK(length < 0 || memcmp(buf, text, (size_t)length) == 0);
    CHECK_EQ(buf[length < 0 ? 0 : length], '\0');
    free(buf);
    return length;
}

/* Only a line end is taken off, and a value is never cut. */
static void check_read(const char *text, size_t size)
{
    const ssize_t length = read_into(size + 1, text);
    CHECK(length >= 0 && size - (size_t)length <= 4);
    for (size_t i = (size_t)length; i < size; i++)
        CHECK(text[i] == '\0' || text[i] == '\r' || text[i] == '\n');
    CHECK_EQ(read_into((size_t)length + 1, text), length);
    if (length > 0)
        CHECK_EQ(read_into((size_t)length, text), -EOVERFLOW);
}

static void check_cpuset(const char *text)
{
    struct fabosd_cpuset set;
    struct fabosd_cpuset parsed;
    POISON(set);
    if (fabosd_file_read_cpuset(&set, NULL, "value") != 0) {
        CHECK(IS_POISONED(set));
        return;
    }
    CHECK_OK(fabosd_cpuset_parse(&parsed, text, NULL));
    CHECK(fabosd_cpuset_equal(&set, &parsed));
}

/* The value's own digits must end the number in the text, behind nothing but padding. */
static void check_int(const char *text)
{
    int64_t value;
    POISON(value);
    const int rc = fabosd_file_read_int(&value, NULL, "value");
    if (rc != 0) {
        CHECK(rc == -EINVAL || rc == -ERANGE || rc == -EOVERFLOW);
        CHECK(IS_POISONED(value));
        return;
    }
    const uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    char *digits = strpbrk(text, "xX") != NULL ? text_of("%.0" PRIx64, magnitude)
                                               : text_of("%.0" PRIu64, magnitude);
    const char *number = text + strspn(text, BOM " \t\n\v\f\r+-0xX");
    CHECK_OK(strncasecmp(number, digits, strlen(digits)));
    CHECK_EQ(strcspn(number, " \t\n\v\f\r"), strlen(digits));
    CHECK(value == 0 || (value < 0) == (strchr(text, '-') != NULL));
    free(digits);
}

void fuzz(const char *text, size_t size)
{
    serve_file("value", text, size);
    check_load(text, size);
    check_read(text, size);
    check_cpuset(text);
    check_int(text);
}
