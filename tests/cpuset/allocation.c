#include "support/faults.h"
#include "support/test.h"

TEST(parsing_and_formatting_neither_allocate_nor_ask_the_machine)
{
    static const char *const texts[] = {"0-8191:3", "0x1,,0x5", "mask:ff", "7-0", "8192", "abc"};
    static char text[FABOSD_CPUSET_TEXT_MAX];
    struct fabosd_cpuset set;
    struct fabosd_error err;
    int refusals = 0;
    fault_count(NULL);
    for (size_t i = 0; i < COUNT(texts); i++) {
        refusals += fabosd_cpuset_parse(&set, texts[i], &err) != 0;
        refusals += fabosd_cpuset_format(&set, FABOSD_CPUSET_LIST, text, sizeof text) < 0;
    }
    CHECK_EQ(fault_stop(), 0);
    CHECK_EQ(refusals, 3);
}
