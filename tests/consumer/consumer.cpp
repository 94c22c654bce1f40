#include <fabosd-ofi.h>
#include <fabosd.h>

#include <cstdio>

int main()
{
    fabosd_pollset_opts opts{};
    opts.flags = FABOSD_POLLSET_SINGLE_THREADED;
    fabosd_pollset *set = nullptr;
    fabosd_event event{};
    if (fabosd_pollset_open(&set, &opts) != 0 || fabosd_pollset_wake(set) != 0 ||
        fabosd_pollset_wait(set, &event, 1, FABOSD_FOREVER) != 0)
        return 1;
    fabosd_pollset_close(set);
    std::printf("C++11 on the %s layer: ok\n", fabosd_os_name());
    return 0;
}
