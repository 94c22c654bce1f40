#include "plugin.h"
#include "support/test.h"

static void count_message(void *count, enum fabosd_log_level level, const char *message)
{
    (void)level;
    (void)message;
    ++*(int *)count;
}

TEST(three_copies_each_run_their_own_code_and_state)
{
    const struct plugin *copies[] = {&plugin, plugin_load(FIRST_PLUGIN),
                                     plugin_load(SECOND_PLUGIN)};
    static struct fabosd_logger loggers[COUNT(copies)];
    static int messages[COUNT(copies)];
    CHECK(dlsym(RTLD_DEFAULT, "plugin") == &plugin); /* the program does export its symbols */

    for (size_t i = 0; i < COUNT(copies); i++) {
        CHECK(copies[i] != NULL);
        CHECK(in_one_object(copies[i]->os_name(), copies[i]));
        loggers[i] = (struct fabosd_logger){count_message, &messages[i], FABOSD_LOG_INFO};
        copies[i]->set_logger(&loggers[i]);
    }
    for (size_t i = 0; i < COUNT(copies); i++) {
        copies[i]->cause_a_message();
        for (size_t other = 0; other < COUNT(copies); other++)
            CHECK_EQ(messages[other], other <= i);
    }
}
