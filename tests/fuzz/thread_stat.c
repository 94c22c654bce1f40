/* A thread's "stat" in /proc, both as any text and with any name in a well-formed one. */
#include "fuzz/fuzz.h"
#include "linux/threads.h"

enum {
    TICK_NS = 10000000
};

static void check_as_file(const char *text)
{
    struct fabosd_thread_info info;
    POISON(info);
    const int rc = fabosd__parse_thread_stat(&info, text, TICK_NS);
    if (rc != 0) {
        CHECK(rc == -ESRCH || rc == -EBADMSG);
        CHECK(IS_POISONED(info));
        return;
    }
    CHECK(info.tid > 0 && info.cpu_time_ns >= 0);
    CHECK(info.last_cpu >= 0 && info.last_cpu < FABOSD_CPU_MAX);
    CHECK(strnlen(info.name, sizeof info.name) < sizeof info.name);
    CHECK_OK(strncmp(strchr(text, '(') + 1, info.name, strlen(info.name)));
}

/* A thread chooses its name, and must not change the other fields by it. */
static void check_as_name(const char *name)
{
    struct fabosd_thread_info info;
    char *text = text_of("77 (%s) R 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 "
                         "27 28 29 30 31 32 33 34 35 36 37 38 39 40 41",
                         name);
    CHECK_OK(fabosd__parse_thread_stat(&info, text, TICK_NS));
    CHECK(info.tid == 77 && info.running && info.last_cpu == 39);
    CHECK_EQ(info.cpu_time_ns, (14 + 15) * TICK_NS);
    CHECK_OK(strncmp(info.name, name, sizeof info.name - 1));
    free(text);
}

void fuzz(const char *text, size_t size)
{
    (void)size;
    check_as_file(text);
    check_as_name(text);
}
