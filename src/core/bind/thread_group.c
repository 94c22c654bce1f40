/* Thread groups. Each thread names itself and waits at the gate, where the starter binds it. */
#include "core/base/log.h"
#include "core/base/message.h"
#include "core/base/thread.h"
#include "core/bind/bind.h"
#include "core/bind/sys.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define USUAL_STACK ((size_t)8 << 20)

enum gate {
    GATE_SHUT,
    GATE_OPEN,
    GATE_ABORTED
};

struct member {
    struct fabosd_threads *group;
    pthread_t thread;
    char name[FABOSD_THREAD_NAME_MAX + 1];
    pid_t tid; /* this and `naming` are the thread's to write, until it arrives */
    int naming;
};

struct fabosd_threads {
    fabosd_thread_body *body;
    void *arg;
    pid_t starter;
    int created;
    struct member *members;

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t arrival, decision;
    int arrived;
    enum gate gate;
};

static enum gate wait_at_gate(struct fabosd_threads *group)
{
    (void)pthread_mutex_lock(&group->mutex);
    group->arrived++;
    (void)pthread_cond_signal(&group->arrival);
    while (group->gate == GATE_SHUT)
        (void)pthread_cond_wait(&group->decision, &group->mutex);
    const enum gate gate = group->gate;
    (void)pthread_mutex_unlock(&group->mutex);
    return gate;
}

static void wait_for_arrivals(struct fabosd_threads *group)
{
    (void)pthread_mutex_lock(&group->mutex);
    while (group->arrived < group->created)
        (void)pthread_cond_wait(&group->arrival, &group->mutex);
    (void)pthread_mutex_unlock(&group->mutex);
}

/* The first decision stands. */
static void decide(struct fabosd_threads *group, enum gate gate)
{
    (void)pthread_mutex_lock(&group->mutex);
    if (group->gate == GATE_SHUT)
        group->gate = gate;
    (void)pthread_cond_broadcast(&group->decision);
    (void)pthread_mutex_unlock(&group->mutex);
}

static void *run_member(void *arg)
{
    struct member *self = arg;
    struct fabosd_threads *group = self->group;
    self->tid = fabosd__own_tid();
    self->naming = self->name[0] != '\0' ? fabosd__thread_name(self->name) : 0;
    if (wait_at_gate(group) == GATE_OPEN)
        group->body(group->arg, (int)(self - group->members));
    return NULL;
}

static void compose_name(char name[FABOSD_THREAD_NAME_MAX + 1], const char *stem, int index)
{
    char suffix[FABOSD_THREAD_NAME_MAX];
    const size_t suffix_length = (size_t)snprintf(suffix, sizeof suffix, "-%d", index);
    size_t length = strnlen(stem, FABOSD_THREAD_NAME_MAX - suffix_length);
    while (length > 0 && ((unsigned char)stem[length] & 0xc0) == 0x80)
        length--;
    memcpy(name, stem, length);
    memcpy(name + length, suffix, suffix_length + 1);
}

/* What the system gives a thread unasked, which often is the host's stack limit. */
static size_t default_stack_size(void)
{
    size_t size = USUAL_STACK;
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) == 0) {
        (void)pthread_attr_getstacksize(&attributes, &size);
        (void)pthread_attr_destroy(&attributes);
    }
    return size;
}

static int create_members(struct fabosd_threads *group, int count,
                          const struct fabosd_threads_opts *opts)
{
    size_t stack_size = opts->stack_size != 0 ? opts->stack_size : default_stack_size();
    while (group->created < count) {
        struct member *member = &group->members[group->created];
        member->group = group;
        if (opts->name != NULL)
            compose_name(member->name, opts->name, group->created);
        const int rc = fabosd__thread_start(&member->thread, run_member, member, stack_size);
        if (rc == 0)
            group->created++;
        else if (opts->stack_size == 0 && stack_size > USUAL_STACK)
            stack_size = USUAL_STACK; /* a limit that no stack can reach stands for "no limit" */
        else
            return rc;
    }
    return 0;
}

static const char *cause(int rc)
{
    switch (rc) {
    case -EAGAIN:
        return "too many threads, or no room for a stack";
    case -ENOMEM:
        return "out of memory";
    case -EINVAL:
        return "the count, the body or the stack size is invalid";
    case -ENOSYS:
        return "this system does not support it";
    default:
        return "the system refused";
    }
}

static int blame(struct fabosd_error *err, int rc, const char *verb, int index)
{
    return FABOSD__FAIL(err, rc, (size_t)index, "cannot %s thread %d: %s", verb, index, cause(rc));
}

static int bind_member(pid_t tid, int index, const struct fabosd_cpuset *cpus,
                       struct fabosd_error *err)
{
    struct fabosd_bind_report report = {0};
    const int rc = tid < 0 ? tid : fabosd__bind_reporting(&report, tid, cpus, 0);
    if (rc != -ENXIO)
        return rc == 0 ? 0 : blame(err, rc, "bind", index);

    char allowed[192];
    const bool fits =
        fabosd_cpuset_format(&report.allowed, FABOSD_CPUSET_LIST, allowed, sizeof allowed) > 0;
    return FABOSD__FAIL(err, rc, (size_t)index, "cannot bind thread %d to CPU %d: it may use %s",
                        index, fabosd_cpuset_next(&report.missing, -1),
                        fits ? allowed : "only others");
}

static int assemble(struct fabosd_threads *group, int count, const struct fabosd_threads_opts *opts,
                    struct fabosd_error *err)
{
    int rc = create_members(group, count, opts);
    if (rc != 0)
        return blame(err, rc, "create", group->created);
    wait_for_arrivals(group);

    if (group->members[0].naming == -ENOSYS)
        fabosd__log(FABOSD_LOG_INFO, -ENOSYS, "the threads of \"%s\" have no names", opts->name);
    for (int index = 0; index < count && rc == 0; index++) {
        const struct member *member = &group->members[index];
        if (member->naming != 0 && member->naming != -ENOSYS)
            rc = blame(err, member->naming, "name", index);
        else if (opts->cpus != NULL && !fabosd_cpuset_is_empty(&opts->cpus[index]))
            rc = bind_member(member->tid, index, &opts->cpus[index], err);
    }
    return rc;
}

static int init_gate(struct fabosd_threads *group)
{
    int rc = -pthread_mutex_init(&group->mutex, NULL);
    if (rc != 0)
        return rc;
    rc = -pthread_cond_init(&group->arrival, NULL);
    if (rc != 0)
        goto destroy_mutex;
    rc = -pthread_cond_init(&group->decision, NULL);
    if (rc == 0)
        return 0;
    (void)pthread_cond_destroy(&group->arrival);
destroy_mutex:
    (void)pthread_mutex_destroy(&group->mutex);
    return rc;
}

static void free_group(struct fabosd_threads *group)
{
    if (group != NULL)
        free(group->members);
    free(group);
}

int fabosd_threads_start(struct fabosd_threads **out, int count, fabosd_thread_body *body,
                         void *arg, const struct fabosd_threads_opts *opts,
                         struct fabosd_error *err)
{
    static const struct fabosd_threads_opts defaults;
    if (count < 1 || body == NULL)
        return blame(err, -EINVAL, "create", 0);

    struct fabosd_threads *group = malloc(sizeof *group);
    if (group != NULL)
        *group = (struct fabosd_threads){.body = body,
                                         .arg = arg,
                                         .starter = getpid(),
                                         .members = calloc((size_t)count, sizeof(struct member))};
    int rc = group != NULL && group->members != NULL ? init_gate(group) : -ENOMEM;
    if (rc != 0) {
        free_group(group);
        return blame(err, rc, "create", 0);
    }
    rc = assemble(group, count, opts != NULL ? opts : &defaults, err);
    if (rc == 0)
        *out = group;
    else
        fabosd_threads_close(group);
    return rc;
}

int fabosd_threads_release(struct fabosd_threads *group)
{
    if (group->starter != getpid())
        return -EPERM;
    decide(group, GATE_OPEN);
    return 0;
}

void fabosd_threads_close(struct fabosd_threads *group)
{
    /* A forked child has none of the threads, and one of them may have held the mutex. */
    if (group != NULL && group->starter == getpid()) {
        decide(group, GATE_ABORTED);
        for (int index = 0; index < group->created; index++)
            (void)pthread_join(group->members[index].thread, NULL);
        (void)pthread_cond_destroy(&group->decision);
        (void)pthread_cond_destroy(&group->arrival);
        (void)pthread_mutex_destroy(&group->mutex);
    }
    free_group(group);
}

pid_t fabosd_threads_tid(const struct fabosd_threads *group, int index)
{
    return index >= 0 && index < group->created ? group->members[index].tid : -ENOENT;
}
