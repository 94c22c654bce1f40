/* The devices that a plan shares out, and the cores local to each. */
#include "core/base/text.h"
#include "topo/devices.h"
#include "topo/planner.h"

#include <stdlib.h>
#include <string.h>

#define SEPARATORS ", \t\r\n"

static void measure(struct fabosd__target *target, const struct fabosd__planner *planner)
{
    const struct fabosd_device *device = target->device;
    struct fabosd_cpuset domains = {0};
    target->located = device != NULL && !(fabosd_cpuset_is_empty(&device->cpus) &&
                                          fabosd_cpuset_is_empty(&device->nodes));
    for (int i = 0; i < planner->core_count; i++) {
        if (!target->located || fabosd_cpuset_intersects(&planner->cores[i].cpus, &device->cpus)) {
            fabosd_cpuset_add(&target->cores, i);
            fabosd_cpuset_add(&domains, planner->cores[i].domain);
        }
    }
    target->size = fabosd_cpuset_count(&target->cores);
    target->domains = fabosd_cpuset_count(&domains);
}

static void add_target(struct fabosd__planner *planner, const struct fabosd_device *device,
                       const char *name, size_t length)
{
    for (int i = 0; i < planner->target_count; i++) {
        if (planner->targets[i].device == device)
            return;
    }
    struct fabosd__target *target = &planner->targets[planner->target_count++];
    *target = (struct fabosd__target){.device = device, .name = name, .name_length = (int)length};
    measure(target, planner);
}

static enum fabosd__grade grade_of(const struct fabosd__device *device, bool gpu)
{
    return gpu ? device->gpu : device->nic;
}

/* Returns whether there is any. */
static bool add_best(struct fabosd__planner *planner, const struct fabosd__devices *devices,
                     bool gpu)
{
    enum fabosd__grade best = FABOSD__GRADE_NONE;
    for (size_t i = 0; i < devices->count; i++) {
        if (grade_of(&devices->all[i], gpu) > best)
            best = grade_of(&devices->all[i], gpu);
    }
    for (size_t i = 0; i < devices->count && best != FABOSD__GRADE_NONE; i++) {
        const struct fabosd_device *device = &devices->all[i].is;
        if (grade_of(&devices->all[i], gpu) == best)
            add_target(planner, device, device->name, strlen(device->name));
    }
    return best != FABOSD__GRADE_NONE;
}

/* The caller's choice among a device's names, in the machine's letter case. */
static const char *spelling(const struct fabosd_device *device, const char *name, size_t length)
{
    for (const char *at = device->names; *at != '\0'; at++) {
        const bool starts = at == device->names || at[-1] == ',';
        if (starts && strcspn(at, ",") == length && fabosd__compare_folded(at, name, length) == 0)
            return at;
    }
    return name;
}

static int add_word(struct fabosd__planner *planner, const struct fabosd__devices *devices,
                    const char *near, size_t offset, size_t length, struct fabosd_error *err)
{
    const char *word = near + offset;
    const bool gpu = length == 3 && fabosd__compare_folded(word, "gpu", length) == 0;
    if (gpu || (length == 3 && fabosd__compare_folded(word, "nic", length) == 0)) {
        if (add_best(planner, devices, gpu))
            return 0;
        return FABOSD__FAIL(err, -ENODEV, offset, "the machine has no %s",
                            gpu ? "GPU" : "RDMA device or network interface");
    }
    const struct fabosd__device *device = NULL;
    const int rc = fabosd__device_named(&device, planner->topo, near, offset, length, err);
    if (rc == 0)
        add_target(planner, &device->is, spelling(&device->is, word, length), length);
    return rc;
}

int fabosd__plan_targets(struct fabosd__planner *planner, const char *near,
                         struct fabosd_error *err)
{
    const struct fabosd__devices *devices = NULL;
    int rc = near != NULL ? fabosd__devices(&devices, planner->topo, err) : 0;
    if (rc != 0)
        return rc;
    planner->targets = calloc(near != NULL ? devices->count + 1 : 1, sizeof *planner->targets);
    if (planner->targets == NULL)
        return FABOSD__NO_MEMORY(err);
    if (near == NULL) {
        add_target(planner, NULL, "", 0);
        return 0;
    }

    for (size_t at = strspn(near, SEPARATORS); rc == 0 && near[at] != '\0';) {
        const size_t length = strcspn(near + at, SEPARATORS);
        rc = add_word(planner, devices, near, at, length, err);
        at += length + strspn(near + at + length, SEPARATORS);
    }
    if (rc == 0 && planner->target_count == 0)
        return FABOSD__FAIL(err, -EINVAL, 0, "no device was given: write nic, gpu or names");
    return rc;
}
