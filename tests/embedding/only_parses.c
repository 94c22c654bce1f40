/* Never run: a test looks at what it links. */
#include <fabosd.h>

int main(int argc, char **argv)
{
    struct fabosd_cpuset cpus;
    struct fabosd_error err;
    return fabosd_cpuset_parse(&cpus, argv[argc - 1], &err) != 0;
}
