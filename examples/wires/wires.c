/* Wireup from the command line: one process listens, others connect, and each prints what happens
 * to its wires.
 *
 *   $ wires                          $ wires 04:9c:41:7f:00:00:01
 *   04:9c:41:7f:00:00:01             established 04:9c:41:7f:00:00:01 data 00:00:30:39
 *
 * A provider would swap fabric addresses; this program swaps process ids.
 */
#include <fabosd.h>

#include <arpa/inet.h>
#include <errno.h>
#include <getopt.h>
#include <netdb.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static const char usage[] =
    "usage: wires [-l IP] [-p PORT] [-t MILLISECONDS] [REMOTE-ADDRESS]\n"
    "Listens and prints its address, or connects to such an address. Prints each wire event.\n"
    "  -l, --listen IP    the local address, such as 10.0.0.1 or fe80::1%eth0\n"
    "                     (default: loopback, or any if the remote address is not on loopback)\n"
    "  -p, --port PORT    the local port (default: a free one)\n"
    "  -t, --timeout MS   how long a peer may be silent (default: 4000)\n"
    "SIGINT closes the wires. A connecting process ends with its wire, and fails unless that was\n"
    "closed.\n";

enum {
    EXIT_USAGE = 2
};

struct program {
    const char *ip;
    long port;
    long timeout_ms;
    struct fabosd_wire_address remote; /* empty: only listen */
    uint32_t fabric_address;
    uint64_t own_wire;
    bool done;
    int status;
};

static struct fabosd_pollset *set;
static volatile sig_atomic_t interrupted;

static void on_signal(int number)
{
    (void)number;
    interrupted = 1;
    (void)fabosd_pollset_wake(set); /* NOLINT(bugprone-signal-handler,cert-sig30-c): it is safe */
}

static void handle_signals(void (*handler)(int))
{
    const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    (void)sigaction(SIGINT, &action, NULL);
    (void)sigaction(SIGTERM, &action, NULL);
}

static int fail(int status, const char *what, const char *why)
{
    (void)fprintf(stderr, "wires: %s: %s\n", what, why);
    return status;
}

static void print_octets(const char *before, const void *octets, size_t count)
{
    char text[FABOSD_OCTETS_TEXT_SIZE(FABOSD_WIRE_DATA_MAX)];
    if (fabosd_octets_format(octets, count, text, sizeof text) > 0)
        (void)printf("%s%s", before, text);
}

/* A reader that has gone ends the program, which still says goodbye to its peers. */
static void end_line(struct program *program)
{
    if ((putchar('\n') == EOF || fflush(stdout) != 0) && !program->done) {
        program->status = fail(EXIT_FAILURE, "cannot write", strerror(errno));
        program->done = true;
    }
}

static void on_event(void *arg, const struct fabosd_wire_event *event)
{
    struct program *program = arg;
    (void)fputs(fabosd_wire_event_name(event->kind), stdout);
    print_octets(" ", event->peer.bytes, event->peer.size);
    print_octets(" data ", event->data, event->size);
    end_line(program);
    if (event->wire == program->own_wire && event->kind != FABOSD_WIRE_ESTABLISHED) {
        program->done = true;
        if (event->kind != FABOSD_WIRE_CLOSED)
            program->status = EXIT_FAILURE;
    }
}

static struct fabosd_wire_opts our_side(const struct program *program)
{
    return (struct fabosd_wire_opts){.data = &program->fabric_address,
                                     .size = sizeof program->fabric_address};
}

static void on_request(void *arg, const struct fabosd_wire_event *event)
{
    const struct fabosd_wire_opts opts = our_side(arg);
    (void)fabosd_wire_accept(event->wireup, event->wire, &opts);
}

/* Without -l it stays on loopback, unless it has to reach another host. */
static const char *default_ip(const struct fabosd_wire_address *remote)
{
    static const uint8_t loopback[16] = {[15] = 1};
    const uint8_t *ip = remote->bytes + 3;
    if (remote->bytes[0] == 6)
        return memcmp(ip, loopback, sizeof loopback) == 0 ? "::1" : "::";
    return remote->size == 0 || ip[0] == 127 ? "127.0.0.1" : "0.0.0.0";
}

static int local_address(struct fabosd_wire_address *out, const struct program *program)
{
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_DGRAM};
    const char *ip = program->ip != NULL ? program->ip : default_ip(&program->remote);
    char port[24];
    struct addrinfo *found = NULL;
    (void)snprintf(port, sizeof port, "%ld", program->port);
    if (getaddrinfo(ip, port, &hints, &found) != 0)
        return -EINVAL;
    const int rc = fabosd_wire_address_from_sockaddr(out, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return rc;
}

static void start(struct program *program, struct fabosd_wireup *wireup)
{
    if (program->remote.size == 0) {
        const struct fabosd_wire_address own = fabosd_wireup_address(wireup);
        print_octets("", own.bytes, own.size);
        end_line(program);
        return;
    }
    const struct fabosd_wire_opts opts = our_side(program);
    const int rc = fabosd_wire_connect(&program->own_wire, wireup, &program->remote, 0, &opts);
    if (rc == -EINVAL)
        program->status = fail(EXIT_USAGE, "cannot connect", "that is not one listener's address");
    else if (rc < 0)
        program->status = fail(EXIT_FAILURE, "cannot connect", strerror(-rc));
    program->done = rc < 0;
}

static int run(struct program *program, const struct fabosd_wire_address *local)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    const struct fabosd_wireup_opts opts = {.on_event = on_event,
                                            .on_request =
                                                program->remote.size == 0 ? on_request : NULL,
                                            .arg = program,
                                            .timeout_ns = FABOSD_MSEC(program->timeout_ms),
                                            .lock = fabosd_lock_from_mutex(&mutex)};
    struct fabosd_wireup *wireup = NULL;
    int rc = fabosd_wireup_open_udp(&wireup, set, local, &opts);
    if (rc != 0)
        return fail(EXIT_FAILURE, "cannot listen", strerror(-rc));
    start(program, wireup);
    while (rc >= 0 && !interrupted && !program->done) {
        struct fabosd_event event;
        rc = fabosd_pollset_wait(set, &event, 1, fabosd_wireup_next_deadline(wireup));
        (void)fabosd_wireup_progress(wireup);
    }
    fabosd_wireup_close(wireup);
    return rc < 0 ? fail(EXIT_FAILURE, "cannot wait", strerror(-rc)) : program->status;
}

static bool parse_number(long *out, const char *text, long least, long most)
{
    char *end = NULL;
    *out = strtol(text, &end, 10);
    return end != text && *end == '\0' && *out >= least && *out <= most;
}

static int bad_address(size_t offset, const char *why)
{
    (void)fprintf(stderr, "wires: bad address at offset %zu: %s\n", offset, why);
    return EXIT_USAGE;
}

static int parse_remote(struct fabosd_wire_address *out, const char *text)
{
    struct fabosd_error error;
    const int size = fabosd_octets_parse(out->bytes, sizeof out->bytes, text, &error);
    if (size < 0)
        return bad_address(error.offset, error.message);
    const int whole = out->bytes[0] == 4 ? 7 : out->bytes[0] == 6 ? 23 : 0;
    if (size != whole) {
        const size_t good = whole > 0 ? 3 * (size_t)(size < whole ? size : whole) - 1 : 0;
        return bad_address(strcspn(text, "0123456789abcdefABCDEF") + good,
                           "expected 7 octets that begin with 04, or 23 with 06");
    }
    out->size = (uint8_t)size;
    return 0;
}

/* Returns 0 or an exit status; sets `done` if there is nothing more to do. */
static int parse_arguments(struct program *program, int argc, char **argv)
{
    static const struct option options[] = {{"listen", required_argument, NULL, 'l'},
                                            {"port", required_argument, NULL, 'p'},
                                            {"timeout", required_argument, NULL, 't'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    int option;
    while ((option = getopt_long(argc, argv, "l:p:t:h", options, NULL)) != -1) {
        if (option == 'h' || option == '?')
            break;
        if (option == 'l')
            program->ip = optarg;
        if (option == 'p' && !parse_number(&program->port, optarg, 0, 65535))
            return fail(EXIT_USAGE, "--port", "expected 0 to 65535");
        if (option == 't' && !parse_number(&program->timeout_ms, optarg, 10, 3600000))
            return fail(EXIT_USAGE, "--timeout", "expected 10 to 3600000 milliseconds");
    }
    if (option == -1 && argc - optind <= 1)
        return optind < argc ? parse_remote(&program->remote, argv[optind]) : 0;
    program->done = true;
    (void)fputs(usage, option == 'h' ? stdout : stderr);
    return option == 'h' ? 0 : EXIT_USAGE;
}

int main(int argc, char **argv)
{
    struct program program = {.fabric_address = htonl((uint32_t)getpid())};
    int status = parse_arguments(&program, argc, argv);
    if (status != 0 || program.done)
        return status;
    struct fabosd_wire_address local;
    if (local_address(&local, &program) != 0)
        return fail(EXIT_USAGE, "--listen", "expected a numeric IPv4 or IPv6 address");
    const int rc = fabosd_pollset_open(&set, NULL);
    if (rc != 0)
        return fail(EXIT_FAILURE, "cannot open a pollset", strerror(-rc));

    (void)signal(SIGPIPE, SIG_IGN);
    handle_signals(on_signal);
    status = run(&program, &local);
    handle_signals(SIG_IGN);
    fabosd_pollset_close(set);
    return status;
}
