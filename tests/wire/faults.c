/* Failing system calls and allocations. */
#include "support/faults.h"
#include "node.h"
#include "udp_end.h"

TEST(socket_errors_are_loss)
{
    static const int errors[] = {EAGAIN, ENOBUFS, EPERM, ECONNREFUSED, EHOSTUNREACH, EINTR, ENOMEM};
    struct end a = {0};
    struct end b = {0};
    end_open(&a, NULL);
    end_open(&b, NULL);
    for (int i = 0; i < (int)COUNT(errors); i++) {
        uint64_t wire;
        CHECK_OK(fabosd_wire_connect(&wire, a.wireup, &b.address, (uint64_t)i, NULL));
        fault_fail("sendmsg", i % 4, 1, errors[i]);
        pump(&a, &b, &a.seen[FABOSD_WIRE_ESTABLISHED], 2 * i + 1);
        CHECK_OK(fabosd_wire_connect(&wire, a.wireup, &b.address, (uint64_t)i + 100, NULL));
        fault_fail("recvmsg", 0, 600, errors[i] == EAGAIN ? EIO : errors[i]);
        pump(&a, &b, &a.seen[FABOSD_WIRE_ESTABLISHED], 2 * i + 2);
    }
    fault_stop();
    CHECK_EQ(end_stats(&a).send_failures + end_stats(&b).send_failures, COUNT(errors));
    end_close(&a);
    end_close(&b);
}

TEST(each_failed_allocation_costs_at_most_its_own_wire)
{
    for (int turn = 0;; turn++) {
        struct node a = {0};
        struct node b = {0};
        open_pair(&a, &b);
        fault_fail(NULL, turn, 1, ENOMEM);
        const int rc = node_connect(&a, &b);
        run(&a, &b, TIMEOUT);
        const bool failed = fault_stop() > turn;
        CHECK(rc == 0 || (failed && rc == -ENOMEM));
        /* An accept that fails is a rejection. */
        const bool up = rc == 0 && b.wire != 0;
        const char *failure = rc == 0 ? "rejected" : "";
        CHECK_STR(events_of(&a), up ? "established:b" : failure);
        CHECK(node_stats(&a).wires == up && node_stats(&b).wires == up);
        crash_pair(&a, &b);
        if (!failed) {
            CHECK(up && turn > 5);
            return;
        }
    }
}

TEST(past_the_cap_and_while_idle_nothing_is_allocated)
{
    struct node a = {0};
    struct node b = {.opts.half_open_max = 1};
    establish(&a, &b);
    CHECK_OK(node_connect(&a, &a));
    struct datagram hello = take(&a, HELLO);
    CHECK_OK(fabosd_wire_close(a.wireup, a.wire));
    CHECK_STR(events_of(&a), "closed");
    hello.from = 'c';
    CHECK_OK(give(&b, hello));
    fault_count(NULL);
    for (hello.from = 'd'; hello.from <= 'z'; hello.from++)
        CHECK_EQ(give(&b, hello), -ENOBUFS);
    run(&a, &b, 2 * TIMEOUT);
    CHECK_EQ(fault_stop(), 0);
    CHECK_EQ(node_stats(&b).wires, 1);
    crash_pair(&a, &b);
}
