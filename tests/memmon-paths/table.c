/* Takes each backend through every way that memory goes back. */
#include "ways.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __linux__
#include "support/machine.h"

#include <sys/syscall.h>
#endif

enum {
    STAMP = 0x5a
};

static const char *const words[] = {
    [REPORTED] = "reported", [REFUSED] = "refused at watch", [BLIND] = "blind"};

static struct {
    enum fabosd_memmon_backend asked, expected;
    enum column column;
} run;

/* Through a pipe, since the address may have no page. */
static bool holds_stamp(const char *bytes)
{
    int ends[2];
    char byte = 0;
    CHECK_OK(pipe(ends));
    if (write(ends[1], bytes, 1) == 1)
        CHECK_EQ(read(ends[0], &byte, 1), 1);
    CHECK_OK(close(ends[0]));
    CHECK_OK(close(ends[1]));
    return byte == STAMP;
}

/* The ways were written to make glibc on a real kernel give the page back. */
static bool must_take_effect(void)
{
#ifdef __GLIBC__
    const char *emulator = getenv("FABOSD_TEST_EMULATOR");
    return emulator == NULL || *emulator == '\0';
#else
    return false;
#endif
}

static void note_report(void *arg, void *addr, size_t size)
{
    CHECK_EQ(size, 1);
    *(void **)arg = addr;
}

static void *drain(struct fabosd_memmon *mon)
{
    void *reported = NULL;
    int rc = 0;
    do
        rc = fabosd_memmon_drain(mon, note_report, &reported);
    while (rc == -EAGAIN);
    CHECK(rc >= 0);
    return reported;
}

/* NULL if this system cannot show the way. */
static const char *observe(struct fabosd_memmon *mon, const struct way *way)
{
    char *bytes = way->give_back != NULL ? way->obtain() : NULL;
    if (bytes == NULL)
        return NULL;
    *bytes = STAMP;
    const int rc = fabosd_memmon_watch(mon, bytes, 1);
    if (rc == -ENOTSUP)
        return words[REFUSED];
    CHECK_OK(rc);
    CHECK(drain(mon) == NULL);

    if (!way->give_back(bytes))
        return NULL;
    const void *reported = drain(mon);
    CHECK(reported == NULL || reported == bytes);
    if (!way->lazy && holds_stamp(bytes)) {
        CHECK(!must_take_effect());
        return NULL;
    }
    return words[reported != NULL ? REPORTED : BLIND];
}

static void check_cell(void *index)
{
    const struct way *way = &ways[*(size_t *)index];
    struct fabosd_memmon *mon = NULL;
    const int rc = fabosd_memmon_open(&mon, &(struct fabosd_memmon_opts){.backend = run.asked});
    if (run.asked == FABOSD_MEMMON_UFFD && (rc == -ENOSYS || rc == -EPERM))
        test_skip("no userfaultfd");
    CHECK_OK(rc);
    CHECK_EQ(fabosd_memmon_backend(mon), run.expected);

    printf("%-36s", way->name);
    CHECK_OK(fflush(stdout));
    const char *verdict = observe(mon, way);
    printf("%s\n", verdict != NULL ? verdict : "(not on this system)");
    CHECK_OK(fflush(stdout));
    if (verdict != NULL)
        CHECK_STR(verdict, words[way->verdicts[run.column]]);
    fabosd_memmon_close(mon);
}

/* Each cell has a process, and so a heap, of its own. */
static void check_column(enum column column, enum fabosd_memmon_backend asked,
                         enum fabosd_memmon_backend expected)
{
    run.column = column;
    run.asked = asked;
    run.expected = expected;
    for (size_t i = 0; i < way_count; i++)
        child_finish(child_start(check_cell, &i));
}

TEST(uffd_column_holds)
{
    check_column(UFFD, FABOSD_MEMMON_UFFD, FABOSD_MEMMON_UFFD);
}

TEST(hooks_column_holds)
{
    check_column(HOOKS, FABOSD_MEMMON_HOOKS, FABOSD_MEMMON_HOOKS);
}

TEST(manual_column_holds)
{
    check_column(MANUAL, FABOSD_MEMMON_MANUAL, FABOSD_MEMMON_MANUAL);
}

TEST(hooks_column_holds_by_default_where_seccomp_denies_userfaultfd)
{
#ifdef __linux__
    refuse_call(SYS_userfaultfd, EPERM);
    check_column(HOOKS, FABOSD_MEMMON_AUTO, FABOSD_MEMMON_HOOKS);
#else
    test_skip("no seccomp filters");
#endif
}

TEST(manual_has_the_same_table)
{
    static char page[32 * KIB];
    static char table[8 * KIB];
    int length = snprintf(table, sizeof table, "| `manual` |\n|---|---|---|---|\n");
    for (size_t i = 0; i < way_count; i++) {
        const enum verdict *verdicts = ways[i].verdicts;
        length +=
            snprintf(table + length, sizeof table - length, "| %s | %s | %s | %s |\n", ways[i].name,
                     words[verdicts[UFFD]], words[verdicts[HOOKS]], words[verdicts[MANUAL]]);
    }
    printf("%s", table);
    CHECK(fabosd_file_read(NULL, MANUAL_PAGE, page, sizeof page) > 0);
    const char *found = strstr(page, table);
    CHECK(found != NULL);
    CHECK_EQ(found[length], '\n'); /* and no further rows */
}
