/* Random calls, checked against a plain array of what should be so. */
#include "pollset/fixture.h"

#include <fcntl.h>

enum {
    CHANNELS = 12
};

/* A socket or a file. `fd` is a dup of `ends.near`, so closing it early leaves the file alive. */
struct channel {
    struct pair ends; /* `far` is -1 for a file */
    int fd;
    bool has_byte;
    bool registered;
    uint32_t events;
    void *context;
};

struct model {
    struct fabosd_pollset *set;
    struct channel channels[CHANNELS];
    int nested; /* or negative */
    uint64_t seed;
};

static uint32_t due(const struct channel *channel)
{
    const bool readable = channel->has_byte || channel->ends.far < 0;
    return channel->registered ? channel->events & (readable ? IN_OUT : FABOSD_OUT) : 0;
}

static void add_or_mod(struct model *model, struct channel *channel, bool add)
{
    const uint32_t events = random_below(&model->seed, IN_OUT + 1);
    void *context = context_of((int)random_below(&model->seed, 1000));
    const int rc =
        (add ? fabosd_pollset_add : fabosd_pollset_mod)(model->set, channel->fd, events, context);
    if (add == channel->registered) {
        CHECK_EQ(rc, add ? -EEXIST : -ENOENT);
        return;
    }
    CHECK_OK(rc);
    channel->registered = true;
    channel->events = events;
    channel->context = context;
}

static void del(struct model *model, struct channel *channel)
{
    CHECK_EQ(fabosd_pollset_del(model->set, channel->fd), channel->registered ? 0 : -ENOENT);
    channel->registered = false;
}

/* Two channels close before they delete, and each reopens under the other's number. */
static void swap_numbers(struct model *model, struct channel *a, struct channel *b)
{
    const int number = a->fd;
    CHECK_EQ(dup2(b->ends.near, a->fd), a->fd);
    CHECK_EQ(dup2(a->ends.near, b->fd), b->fd);
    del(model, a);
    del(model, b);
    a->fd = b->fd;
    b->fd = number;
}

static void toggle_byte(struct channel *channel)
{
    if (channel->ends.far < 0)
        return;
    if (channel->has_byte)
        take_byte(channel->fd);
    else
        put_byte(channel->ends.far);
    channel->has_byte = !channel->has_byte;
}

static const struct channel *channel_of(const struct model *model, int fd)
{
    int i = 0;
    while (i < CHANNELS && model->channels[i].fd != fd)
        i++;
    CHECK(i < CHANNELS);
    return &model->channels[i];
}

/* A wait with room to spare reports exactly what is due; a smaller one, some of it. */
static void check_wait(struct model *model, int max)
{
    int ready = 0;
    for (int i = 0; i < CHANNELS; i++)
        ready += due(&model->channels[i]) != 0;
    CHECK(model->nested < 0 || ready == 0 || is_readable(model->nested, 0));

    struct fabosd_event events[4 * CHANNELS];
    const bool roomy = max == COUNT(events);
    const int count = fabosd_pollset_wait(model->set, events, max, 0);
    CHECK(roomy || ready == 0 ? count == ready : count >= 1 && count <= max);
    for (int i = 0; i < count; i++) {
        const struct channel *channel = channel_of(model, events[i].fd);
        CHECK(events[i].context == channel->context);
        CHECK(events[i].events != 0 && (events[i].events & ~due(channel)) == 0);
        CHECK(!roomy || events[i].events == due(channel));
        for (int j = 0; j < i; j++)
            CHECK(events[j].fd != events[i].fd);
    }
}

static void check_snapshot(struct model *model)
{
    int armed = 0;
    for (int i = 0; i < CHANNELS; i++)
        armed += model->channels[i].registered && model->channels[i].events != 0;
    struct pollfd fds[CHANNELS + 1];
    CHECK_EQ(fabosd_pollset_snapshot(model->set, fds, COUNT(fds), NULL), armed + 1);
    for (int i = 1; i <= armed; i++) {
        const struct channel *channel = channel_of(model, fds[i].fd);
        CHECK(channel->registered);
        CHECK_EQ(fds[i].events, (channel->events & FABOSD_IN ? POLLIN : 0) |
                                    (channel->events & FABOSD_OUT ? POLLOUT : 0));
    }
}

/* Ends all that is due, so that the next calls meet an armed doorbell. */
static void fall_idle(struct model *model)
{
    for (int i = 0; i < CHANNELS; i++) {
        if (due(&model->channels[i]) != 0)
            del(model, &model->channels[i]);
    }
    spin_idly(model->set, SPINS_TO_ARM);
}

static void step(struct model *model)
{
    struct channel *channel = &model->channels[random_below(&model->seed, CHANNELS)];
    const uint32_t dice = random_below(&model->seed, 200);
    if (dice < 70)
        add_or_mod(model, channel, dice < 35);
    else if (dice < 85)
        del(model, channel);
    else if (dice < 100)
        swap_numbers(model, channel, &model->channels[random_below(&model->seed, CHANNELS)]);
    else if (dice < 130)
        toggle_byte(channel);
    else if (dice < 160)
        check_wait(model, 4 * CHANNELS);
    else if (dice < 190)
        check_wait(model, 1 + (int)(dice % 3));
    else if (dice < 197)
        CHECK_OK(fabosd_pollset_wake(model->set));
    else if (dice < 199)
        check_snapshot(model);
    else
        model->nested = fabosd_pollset_fd(model->set);
    CHECK(model->nested >= -1 || model->nested == -ENOSYS);
}

static void run_model(uint64_t seed, uint32_t flags)
{
    struct model model = {.nested = -1, .seed = seed};
    model.set = open_set_with((struct fabosd_pollset_opts){.flags = flags});
    for (int i = 0; i < CHANNELS; i++) {
        struct channel *channel = &model.channels[i];
        channel->ends = i % 6 != 0 ? open_pair() : (struct pair){open("/dev/null", O_RDWR), -1};
        channel->fd = dup(channel->ends.near);
    }
    for (int i = 0; i < 500; i++) {
        if (spin_under_test() && i % 25 == 0)
            fall_idle(&model);
        step(&model);
    }
    fabosd_pollset_close(model.set);
    for (int i = 0; i < CHANNELS; i++) {
        CHECK_OK(close(model.channels[i].fd));
        CHECK_OK(close(model.channels[i].ends.near));
        CHECK(model.channels[i].ends.far < 0 || close(model.channels[i].ends.far) == 0);
    }
}

TEST(random_calls_match_the_model_with_any_flags)
{
    const uint32_t all = FABOSD_POLLSET_SPIN | FABOSD_POLLSET_SINGLE_THREADED;
    const int before = count_open_fds();
    for (int seed = 0; seed < test_rounds(10); seed++) {
        for (uint32_t flags = 0; flags <= all; flags++)
            run_model((uint64_t)seed << 8 | flags, flags);
    }
    CHECK_EQ(count_open_fds(), before);
}
