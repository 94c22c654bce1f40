/* Devices: their names, kinds and locality. */
#include "topo/machine.h"

#include <string.h>

static struct fabosd_device device_named(struct fabosd_topo *topo, const char *name)
{
    struct fabosd_device device;
    CHECK_OK(fabosd_device_find(&device, topo, name, NULL));
    return device;
}

TEST(every_name_finds_the_one_device)
{
    static const char *const names[] = {"mlx5_0", "ib0", "IB0", "0000:a3:00.0", "A3:00.0"};
    struct fabosd_topo *topo = use_machine(&device_machine);
    for (size_t i = 0; i < COUNT(names); i++) {
        const struct fabosd_device device = device_named(topo, names[i]);
        CHECK_STR(device.name, "mlx5_0");
        CHECK_STR(device.names, "mlx5_0,ib0,0000:a3:00.0");
        CHECK_EQ(device.kinds, FABOSD_DEVICE_NET | FABOSD_DEVICE_RDMA);
        CHECK_CPUS(&device.nodes, "1");
        CHECK_CPUS(&device.cpus, "4-7,12-15");
    }
    CHECK_STR(device_named(topo, "card0").name, "cuda0");
    CHECK_EQ(device_named(topo, "card0").kinds, FABOSD_DEVICE_GPU);
}

TEST(enumeration_gives_each_device_once_and_no_disk)
{
    static const char *const names[] = {"eth0", "ETH0", "mlx5_0", "0000:a4:00.0"};
    struct machine machine = sparse_machine;
    memcpy(
        machine.devices,
        (struct machine_device[]){{"eth0", 0}, {"sda", 1}, {"ETH0", 2}, {"ib0 mlx5_0", 2}, {"", 2}},
        5 * sizeof machine.devices[0]);
    struct fabosd_topo *topo = use_machine(&machine);
    struct fabosd_device device;
    for (size_t i = 0; i < COUNT(names); i++) {
        CHECK_OK(fabosd_device_at(&device, topo, i));
        CHECK_STR(device.name, names[i]);
        CHECK_STR(device_named(topo, names[i]).names, device.names);
    }
    CHECK_EQ(fabosd_device_at(&device, topo, COUNT(names)), -ENOENT);
    CHECK_EQ(fabosd_device_at(&device, topo, -1), -ENOENT);
    CHECK_STR(selected(topo, "near:sda"), "4-7,16-19");
}

TEST(unknown_locality_is_never_node_0)
{
    struct fabosd_topo *topo = use_machine(&device_machine);
    struct fabosd_device device = device_named(topo, "eth9");
    struct fabosd_error err;
    CHECK_CPUS(&device.nodes, "");
    CHECK_CPUS(&device.cpus, "");
    CHECK_EQ(
        fabosd_select(&device.cpus, "near:eth9", &(struct fabosd_select_opts){.topo = topo}, &err),
        -ENOTSUP);
    CHECK(says(err.message, "the locality of eth9 is unknown"));
}

TEST(device_may_span_nodes_or_have_no_cpus)
{
    struct machine machine = sparse_machine;
    machine.devices[0] = (struct machine_device){"eth0", 0, true};
    machine.devices[1] = (struct machine_device){"eth1", 3, false};
    struct fabosd_topo *topo = use_machine(&machine);
    struct fabosd_device device = device_named(topo, "eth0");
    CHECK_CPUS(&device.nodes, "0-1");
    device = device_named(topo, "eth1");
    CHECK_CPUS(&device.nodes, "34");
    CHECK_STR(selected(topo, "near:eth1"), "node 34 has no CPUs: the nodes with CPUs are 0-2");
    CHECK(says(planned(topo, 1, (struct fabosd_plan_opts){.cores_per_rank = 1, .near = "eth1"}),
               "8,20@eth1 | too few cores are local to eth1"));
}

TEST(unknown_device_lists_the_known_ones)
{
    struct fabosd_device device;
    struct fabosd_error err;
    CHECK_EQ(fabosd_device_find(&device, use_machine(&device_machine), "eth", &err), -ENODEV);
    CHECK_STR(err.message, "unknown device \"eth\": the machine has eth0, cuda0, card0, opencl0d0, "
                           "eth1.100, mlx5_0, ib0, cuda1, eth9, card1");
    CHECK_EQ(fabosd_device_find(&device, use_source("pu:1"), "", &err), -ENODEV);
    CHECK_STR(err.message, "unknown device \"\": the machine has none");

    struct machine crowded = device_machine;
    for (int i = 0; i < MACHINE_DEVICES; i++)
        crowded.devices[i].names = "enp129s0f0np0v0 enp129s0f0np0v1";
    CHECK_EQ(fabosd_device_find(&device, use_machine(&crowded), "x", &err), -ENODEV);
    CHECK(says(err.message, "enp129s0f0np0v0 and 7 more"));
}

static void *count_devices(void *topo)
{
    struct fabosd_device device;
    int count = 0;
    int rc;
    while ((rc = fabosd_device_at(&device, topo, count)) == 0) {
        CHECK(device_named(topo, device.name).names == device.names);
        count++;
    }
    CHECK_EQ(rc, -ENOENT);
    return NULL;
}

TEST(threads_may_race_to_discover_devices)
{
    struct fabosd_topo *topo = use_source(NULL);
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT(threads); i++)
        CHECK_OK(pthread_create(&threads[i], NULL, count_devices, topo));
    for (size_t i = 0; i < COUNT(threads); i++)
        CHECK_OK(pthread_join(threads[i], NULL));
}
