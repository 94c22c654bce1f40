/* Runs one test under CUnit. */
#include "support/test.h"

#include <CUnit/Basic.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_TESTS = 256,
    EXIT_SKIP = 77
};

static struct {
    const char *name;
    void (*body)(void);
} tests[MAX_TESTS];
static size_t test_count;

static const char *variant = "";
static pid_t main_process;
static _Thread_local bool on_main_thread;
static _Thread_local bool checked;

void test_register(const char *name, void (*body)(void))
{
    if (test_count == MAX_TESTS)
        abort();
    tests[test_count].name = name;
    tests[test_count++].body = body;
}

const char *test_variant(void)
{
    return variant;
}

/* CUnit knows neither threads nor forks, so it hears only from the thread that it called. */
void test_pass(void)
{
    if (on_main_thread) {
        CU_PASS("check");
        checked = true;
    }
}

void test_fail(const char *file, unsigned line, const char *condition)
{
    (void)fprintf(stderr, "%s:%u: failed: %s (errno %d)\n", file, line, condition, errno);
    if (on_main_thread && getpid() == main_process)
        CU_assertImplementation(CU_FALSE, line, condition, file, "", CU_TRUE);
    _exit(EXIT_FAILURE);
}

void test_show_numbers(const char *what, int64_t actual, int64_t expected)
{
    (void)fprintf(stderr, "%s is %" PRId64 ", expected %" PRId64 "\n", what, actual, expected);
}

bool test_same_text(const char *what, const char *actual, const char *expected)
{
    if (actual != NULL && strcmp(actual, expected) == 0)
        return true;
    (void)fprintf(stderr, "%s is \"%s\", expected \"%s\"\n", what, actual ? actual : "(NULL)",
                  expected);
    return false;
}

void test_skip(const char *why)
{
    (void)printf("SKIP: %s\n", why);
    (void)fflush(stdout);
    _exit(EXIT_SKIP);
}

static int run(const char *suite, const char *name, void (*body)(void))
{
    if (CU_initialize_registry() != CUE_SUCCESS ||
        CU_add_test(CU_add_suite(suite, NULL, NULL), name, body) == NULL)
        return EXIT_FAILURE;
    main_process = getpid();
    on_main_thread = true;
    CU_basic_set_mode(CU_BRM_SILENT);
    const bool passed = CU_basic_run_tests() == CUE_SUCCESS && CU_get_number_of_failures() == 0;
    CU_cleanup_registry();
    if (passed && !checked)
        (void)fprintf(stderr, "%s checked nothing\n", name);
    return passed && checked ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    if (argc > 2)
        variant = argv[2];
    for (size_t i = 0; argc > 1 && i < test_count; i++) {
        if (strcmp(argv[1], tests[i].name) == 0)
            return run(argv[0], tests[i].name, tests[i].body);
    }
    (void)fprintf(stderr, "usage: %s NAME [VARIANT], where NAME is one of\n", argv[0]);
    for (size_t i = 0; i < test_count; i++)
        (void)fprintf(stderr, "  %s\n", tests[i].name);
    return 2;
}
