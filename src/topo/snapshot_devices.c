/* Copies devices out of hwloc: one for each PCI function, with its names and its locality. */
#include "topo/adapter.h"
#include "topo/facts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ADDRESS_SIZE = 24,
    PCI_CLASS_3D = 0x0302,
    PCI_CLASS_OTHER_DISPLAY = 0x0380,
    PCI_CLASS_ACCELERATOR = 0x1200
};

/* ---- Names and kinds ---- */

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static enum fabosd__grade gpu_grade(hwloc_obj_t os)
{
    if (os->attr->osdev.type == HWLOC_OBJ_OSDEV_COPROC)
        return FABOSD__GRADE_BEST;
    if (os->attr->osdev.type != HWLOC_OBJ_OSDEV_GPU)
        return FABOSD__GRADE_NONE;
    if (starts_with(os->name, "nvml") || starts_with(os->name, "rsmi"))
        return FABOSD__GRADE_BEST;
    return starts_with(os->name, "renderD") ? FABOSD__GRADE_RENDERS : FABOSD__GRADE_BASIC;
}

/* Notes what one of its names says about a device, and returns how good a name it is. */
static int classify(struct fabosd__device *device, hwloc_obj_t os)
{
    enum fabosd__grade nic = FABOSD__GRADE_NONE;
    const enum fabosd__grade gpu = gpu_grade(os);
    if (os->attr->osdev.type == HWLOC_OBJ_OSDEV_OPENFABRICS) {
        device->is.kinds |= FABOSD_DEVICE_RDMA;
        nic = FABOSD__GRADE_BEST;
    } else if (os->attr->osdev.type == HWLOC_OBJ_OSDEV_NETWORK) {
        device->is.kinds |= FABOSD_DEVICE_NET;
        nic = FABOSD__GRADE_BASIC;
    }
    device->nic = nic > device->nic ? nic : device->nic;
    device->gpu = gpu > device->gpu ? gpu : device->gpu;
    return 2 * (int)(nic > gpu ? nic : gpu) + starts_with(os->name, "cuda");
}

/* Visits the named OS devices of a PCI function, or an OS device that stands alone. */
static hwloc_obj_t next_name(hwloc_obj_t object, hwloc_obj_t previous)
{
    if (object->type == HWLOC_OBJ_OS_DEVICE)
        return previous == NULL ? object : NULL;
    hwloc_obj_t os = previous == NULL ? object->io_first_child : previous->next_sibling;
    while (os != NULL && (os->type != HWLOC_OBJ_OS_DEVICE || os->name == NULL))
        os = os->next_sibling;
    return os;
}

/* The strings are "best\0best,other,address\0". */
static int name_device(struct fabosd__device *device, hwloc_obj_t object, const char *address)
{
    const char *best = address;
    int best_merit = -1;
    size_t size = 2 * (strlen(address) + 1);
    for (hwloc_obj_t os = NULL; (os = next_name(object, os)) != NULL;) {
        const int merit = classify(device, os);
        if (merit > best_merit) {
            best = os->name;
            best_merit = merit;
        }
        size += 2 * (strlen(os->name) + 1);
    }

    device->strings = malloc(size);
    if (device->strings == NULL)
        return -ENOMEM;
    char *end = stpcpy(device->strings, best) + 1;
    device->is.name = device->strings;
    device->is.names = end;
    end = stpcpy(end, best);
    for (hwloc_obj_t os = NULL; (os = next_name(object, os)) != NULL;) {
        if (os->name != best)
            end = stpcpy(stpcpy(end, ","), os->name);
    }
    if (best != address && *address != '\0')
        stpcpy(stpcpy(end, ","), address);
    return 0;
}

/* ---- Locality ---- */

static bool all_cpus_share_their_nodes(const struct fabosd_topo *topo)
{
    const struct fabosd__level *nodes = &topo->levels[FABOSD_TOPO_NODE];
    for (int i = 0; i < nodes->count; i++) {
        const struct fabosd_cpuset *cpus = &nodes->objects[i].is.cpus;
        if (!fabosd_cpuset_is_empty(cpus) && !fabosd_cpuset_equal(cpus, &topo->online))
            return false;
    }
    return true;
}

static void locate(struct fabosd_device *device, const struct fabosd_topo *topo, hwloc_obj_t parent,
                   const char *address)
{
    int64_t number = -1;
    if (topo->is_this_machine && *address != '\0' && fabosd__pci_node(&number, address) == 0) {
        const struct fabosd__object *node =
            number >= 0 && number < FABOSD_CPU_MAX
                ? fabosd__object(topo, FABOSD_TOPO_NODE, (int)number)
                : NULL;
        if (node != NULL) {
            device->cpus = node->is.cpus;
            fabosd_cpuset_add(&device->nodes, node->number);
        }
        return;
    }

    /* hwloc hangs a device of unknown locality from the whole machine. */
    const struct fabosd_cpuset cpus = fabosd__from_bitmap(parent->cpuset);
    if (fabosd_cpuset_equal(&cpus, &topo->online) && !all_cpus_share_their_nodes(topo))
        return;
    device->cpus = cpus;
    if (fabosd_topo_find(&device->nodes, topo, FABOSD_TOPO_NODE, &cpus) == 0)
        device->nodes = fabosd__from_bitmap(parent->nodeset);
}

/* ---- The table ---- */

static int add_device(struct fabosd__devices *devices, const struct fabosd_topo *topo,
                      hwloc_topology_t hwloc, hwloc_obj_t object)
{
    struct fabosd__device *device = &devices->all[devices->count++];
    char address[ADDRESS_SIZE] = "";
    if (object->type == HWLOC_OBJ_PCI_DEVICE) {
        const struct hwloc_pcidev_attr_s *pci = &object->attr->pcidev;
        (void)snprintf(address, sizeof address, "%04x:%02x:%02x.%x", (unsigned)pci->domain,
                       pci->bus, pci->dev, pci->func);
        if (pci->class_id == PCI_CLASS_3D || pci->class_id == PCI_CLASS_OTHER_DISPLAY ||
            pci->class_id == PCI_CLASS_ACCELERATOR)
            device->gpu = FABOSD__GRADE_CLASS;
    }
    locate(&device->is, topo, hwloc_get_non_io_ancestor_obj(hwloc, object), address);
    const int rc = name_device(device, object, address);
    if (device->gpu != FABOSD__GRADE_NONE)
        device->is.kinds |= FABOSD_DEVICE_GPU;
    return rc;
}

static int add_devices(struct fabosd__devices *devices, const struct fabosd_topo *topo,
                       hwloc_topology_t hwloc)
{
    int rc = 0;
    for (hwloc_obj_t pci = NULL; rc == 0 && (pci = hwloc_get_next_pcidev(hwloc, pci)) != NULL;)
        rc = add_device(devices, topo, hwloc, pci);
    for (hwloc_obj_t os = NULL; rc == 0 && (os = hwloc_get_next_osdev(hwloc, os)) != NULL;) {
        if (os->name != NULL && os->parent->type != HWLOC_OBJ_PCI_DEVICE)
            rc = add_device(devices, topo, hwloc, os);
    }
    return rc;
}

int fabosd__snapshot_devices(struct fabosd_topo *topo, hwloc_topology_t hwloc,
                             struct fabosd_error *err)
{
    const size_t most = (size_t)hwloc_get_nbobjs_by_type(hwloc, HWLOC_OBJ_PCI_DEVICE) +
                        (size_t)hwloc_get_nbobjs_by_type(hwloc, HWLOC_OBJ_OS_DEVICE);
    struct fabosd__devices *devices = calloc(1, sizeof *devices + most * sizeof devices->all[0]);
    const int rc = devices != NULL ? add_devices(devices, topo, hwloc) : -ENOMEM;
    if (rc == 0)
        topo->devices = devices;
    else
        fabosd__devices_free(devices);
    return rc == 0 ? 0 : FABOSD__NO_MEMORY(err);
}

void fabosd__devices_free(struct fabosd__devices *devices)
{
    for (size_t i = 0; devices != NULL && i < devices->count; i++)
        free(devices->all[i].strings);
    free(devices);
}
