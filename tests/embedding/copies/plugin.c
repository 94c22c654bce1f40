#include "plugin.h"

static void cause_a_message(void)
{
    const struct fabosd_pages_opts no_such_size = {.huge = FABOSD_HUGE_REQUIRE,
                                                   .huge_size = 2 * fabosd_page_size()};
    struct fabosd_pages pages;
    (void)fabosd_pages_map(&pages, 1, &no_such_size);
}

const struct plugin plugin = {fabosd_os_name, fabosd_log_set, cause_a_message};
