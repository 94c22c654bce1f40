/* Two processes bind themselves, share a segment, and wake each other to pass messages through it.
 *
 *   exchange [SENDER-CPUS RECEIVER-CPUS]
 */
#include <fabosd.h>

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROUNDS = 100,
    WORDS = 1024
};
#define PATIENCE FABOSD_MSEC(30000)

struct mailbox {
    atomic_uint sent, received; /* these order the accesses to `words` */
    uint32_t words[WORDS];
};

/* Opened before the fork, so that both processes have both. */
static struct fabosd_wakeup *to_sender, *to_receiver;

static int must(int rc, const char *what)
{
    if (rc < 0) {
        (void)fprintf(stderr, "exchange: cannot %s: %s\n", what, strerror(-rc));
        exit(EXIT_FAILURE);
    }
    return rc;
}

static void bind_self(const char *who, const char *cpus)
{
    struct fabosd_error err;
    const int rc = fabosd_bind_string(cpus, 0, &err);
    if (rc != 0)
        (void)fprintf(stderr, "%s: %s\n", who, err.message);
    else
        printf("%s: bound to \"%s\", running on CPU %d\n", who, cpus, fabosd_current_cpu());
    if (rc != 0 && rc != -ENOSYS)
        exit(EXIT_FAILURE);
    (void)fflush(stdout);
}

static struct fabosd_pollset *watch(struct fabosd_wakeup *wakeup)
{
    struct fabosd_pollset *set = NULL;
    must(fabosd_pollset_open(&set, NULL), "open a pollset");
    must(fabosd_pollset_add(set, fabosd_wakeup_fd(wakeup), FABOSD_IN, wakeup), "watch a wakeup");
    return set;
}

static void sleep_until(struct fabosd_pollset *set, atomic_uint *counter, unsigned value)
{
    while (atomic_load(counter) != value) {
        struct fabosd_event event;
        if (must(fabosd_pollset_wait(set, &event, 1, PATIENCE), "wait") == 0)
            must(-ETIMEDOUT, "hear from the other side");
        else
            must(fabosd_wakeup_drain(event.context), "drain a wakeup");
    }
}

static void send_all(const char *name)
{
    struct fabosd_shm *shm = NULL;
    must(fabosd_shm_create(&shm, name, sizeof(struct mailbox), NULL), "create the segment");
    struct mailbox *box = fabosd_shm_addr(shm);
    struct fabosd_pollset *set = watch(to_sender);

    for (unsigned round = 1; round <= ROUNDS; round++) {
        for (unsigned i = 0; i < WORDS; i++)
            box->words[i] = round * WORDS + i;
        atomic_store(&box->sent, round);
        must(fabosd_wakeup_signal(to_receiver), "wake the receiver");
        sleep_until(set, &box->received, round);
    }
    fabosd_pollset_close(set);
    fabosd_shm_close(shm); /* the creator's close removes the name */
}

static void receive_all(const char *name)
{
    const struct fabosd_shm_opts opts = {.timeout_ns = PATIENCE};
    struct fabosd_shm *shm = NULL;
    must(fabosd_shm_attach(&shm, name, &opts), "attach the segment");
    struct mailbox *box = fabosd_shm_addr(shm);
    struct fabosd_pollset *set = watch(to_receiver);

    for (unsigned round = 1; round <= ROUNDS; round++) {
        sleep_until(set, &box->sent, round);
        for (unsigned i = 0; i < WORDS; i++)
            must(box->words[i] == round * WORDS + i ? 0 : -EBADMSG, "verify a message");
        atomic_store(&box->received, round);
        must(fabosd_wakeup_signal(to_sender), "wake the sender");
    }
    printf("receiver: verified %d messages of %zu bytes\n", ROUNDS, sizeof box->words);
    fabosd_pollset_close(set);
    fabosd_shm_close(shm);
}

int main(int argc, char **argv)
{
    if (argc != 1 && argc != 3) {
        (void)fputs("usage: exchange [SENDER-CPUS RECEIVER-CPUS]\n", stderr);
        return 2;
    }
    /* By default, the first and the last CPU that this process has. */
    struct fabosd_cpuset have = {{1}};
    char first[16];
    char last[16];
    char name[32];
    (void)fabosd_cpus_bound(&have, 0);
    (void)snprintf(first, sizeof first, "%d", fabosd_cpuset_nth(&have, 0));
    (void)snprintf(last, sizeof last, "%d", fabosd_cpuset_last(&have));
    (void)snprintf(name, sizeof name, "exchange-%d", (int)getpid());
    must(fabosd_wakeup_open(&to_sender), "open a wakeup");
    must(fabosd_wakeup_open(&to_receiver), "open a wakeup");

    /* A trial, so that a bad string does not leave the sender waiting for a dead receiver. */
    if (argc == 3 && fabosd_bind_string(argv[2], 0, NULL) != 0)
        bind_self("receiver", argv[2]);
    bind_self("sender", argc == 3 ? argv[1] : first);
    const pid_t child = fork();
    must(child < 0 ? -errno : 0, "fork");
    int status = 0;
    if (child == 0) {
        bind_self("receiver", argc == 3 ? argv[2] : last);
        receive_all(name);
    } else {
        send_all(name);
        must(waitpid(child, &status, 0) < 0 ? -errno : 0, "wait for the receiver");
    }
    fabosd_wakeup_close(to_sender);
    fabosd_wakeup_close(to_receiver);
    return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
