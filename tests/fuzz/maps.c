/* The monitor's reading of /proc's "maps", as on a kernel without PROCMAP_QUERY. */
#include "fuzz/fuzz.h"
#include "linux/mappings.h"

enum {
    ADDRESS = 0x7000,
    NO_QUERY = -1
};

static void check_as_file(const char *text, size_t size)
{
    struct fabosd__mapping mapping;
    POISON(mapping);
    serve_file("maps", text, size);
    const int rc = fabosd__mapping_at(&mapping, NO_QUERY, ADDRESS);
    if (rc == 0)
        CHECK(mapping.start <= ADDRESS && ADDRESS < mapping.end);
    else
        CHECK(rc == -EFAULT && IS_POISONED(mapping));

    int lines = 0;
    for (size_t i = 0; i < size; i++)
        lines += text[i] == '\n' || i == size - 1;
    CHECK_EQ(fabosd__mappings_count(), lines);
}

/* No name makes a file pass for anonymous memory. The kernel escapes a line end in it. */
static void check_as_name(const char *name)
{
    struct fabosd__mapping mapping;
    char *text = text_of("6000-9000 rw-p 00000000 fe:00 12   /tmp/%.*s\n"
                         "9000-a000 ---p 00000000 00:00 0\n",
                         (int)strcspn(name, "\n"), name);
    serve_file("maps", text, strlen(text));
    CHECK_OK(fabosd__mapping_at(&mapping, NO_QUERY, ADDRESS));
    CHECK(mapping.start == 0x6000 && mapping.end == 0x9000 && mapping.reserve_end == 0xa000);
    CHECK_EQ(mapping.kind, FABOSD__MAPPING_OBJECT);
    free(text);
}

void fuzz(const char *text, size_t size)
{
    check_as_file(text, size);
    check_as_name(text);
}
