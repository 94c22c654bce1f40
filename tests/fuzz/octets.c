/* Octets: what parses is the text that it prints as, and any bytes print and parse again. */
#include "fuzz/fuzz.h"

enum {
    OCTETS_MAX = 32
};

/* Buffers have the exact size, so that the sanitizer guards their ends. */
static char *formatted(const void *octets, size_t count)
{
    char *text = malloc(FABOSD_OCTETS_TEXT_SIZE(count));
    const int length = fabosd_octets_format(octets, count, text, FABOSD_OCTETS_TEXT_SIZE(count));
    CHECK_EQ(length, 3 * count - 1);
    CHECK_EQ(length, strlen(text));
    return text;
}

static void check_as_text(const char *text)
{
    uint8_t octets[OCTETS_MAX];
    struct fabosd_error err;
    POISON(octets);
    POISON(err);
    const int count = fabosd_octets_parse(octets, sizeof octets, text, &err);
    if (count < 0) {
        CHECK(count == -EINVAL || count == -ERANGE);
        CHECK(IS_POISONED(octets));
        check_error(&err, text);
        return;
    }
    CHECK(count >= 1 && count <= OCTETS_MAX);
    char *printed = formatted(octets, (size_t)count);
    const char *start = text + strspn(text, BOM " \t\r\n\v\f");
    const char *rest = start + strlen(printed);
    CHECK_OK(strncasecmp(start, printed, strlen(printed)));
    CHECK_EQ(strspn(rest, " \t\r\n\v\f"), strlen(rest));
    free(printed);
}

static void check_as_octets(const void *octets, size_t count)
{
    char *text = formatted(octets, count);
    uint8_t *parsed = malloc(count);
    CHECK_EQ(fabosd_octets_parse(parsed, count - 1, text, NULL), -ERANGE);
    CHECK_EQ(fabosd_octets_parse(parsed, count, text, NULL), count);
    CHECK_OK(memcmp(parsed, octets, count));
    CHECK(fabosd_octets_format(octets, count, text, strlen(text)) < 0);
    CHECK_STR(text, "");
    free(parsed);
    free(text);
}

void fuzz(const char *text, size_t size)
{
    check_as_text(text);
    if (size > 0)
        check_as_octets(text, size);
}
