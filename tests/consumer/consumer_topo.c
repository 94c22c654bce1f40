#include <fabosd.h>

#include <stdio.h>

int main(void)
{
    struct fabosd_select_opts opts = {0};
    struct fabosd_cpuset cpus;
    if (fabosd_topo_open(&opts.topo, "pack:2 numa:1 core:4 pu:2", NULL) != 0 ||
        fabosd_select(&cpus, "node:1.core:0", &opts, NULL) != 0 || fabosd_cpuset_nth(&cpus, 0) != 8)
        return 1;
    fabosd_topo_close(opts.topo);
    printf("topo, with memory nodes %s: ok\n",
           fabosd_mem_nodes_allowed(&cpus) ? "unknown" : "known");
    return 0;
}
