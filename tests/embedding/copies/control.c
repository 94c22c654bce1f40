/* Shows that program.c looks for something that can happen. */
#include "plugin.h"
#include "support/test.h"

TEST(default_visibility_runs_the_programs_copy)
{
    const struct plugin *copy = plugin_load(VISIBLE_PLUGIN);
    CHECK(copy != NULL);
    CHECK(!in_one_object(copy->os_name(), copy));
    CHECK(copy->os_name() == fabosd_os_name());
}
