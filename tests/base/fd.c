#include "support/faults.h"
#include "support/test.h"

#include <fcntl.h>

TEST(toggle_without_a_change_makes_one_call)
{
    const int fd = open("/dev/null", O_WRONLY);
    fault_count("fcntl");
    CHECK_OK(fabosd_fd_set_blocking(fd, true, NULL));
    CHECK_EQ(fault_stop(), 1);
}
