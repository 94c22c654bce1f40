#include "sweep/ledger.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_ENTRIES = 1024,
    MAX_FDS = 128
};

struct entry {
    const char *call;
    uintptr_t start, end;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct entry entries[MAX_ENTRIES];
static size_t entry_count;
static bool was_open[MAX_FDS];

static void append(struct entry entry)
{
    if (entry_count == MAX_ENTRIES)
        abort();
    if (entry.start < entry.end)
        entries[entry_count++] = entry;
}

static void cut_out(uintptr_t start, uintptr_t end)
{
    for (size_t i = entry_count; i-- > 0;) {
        const struct entry entry = entries[i];
        if (entry.start < end && start < entry.end) {
            entries[i] = entries[--entry_count];
            append((struct entry){entry.call, entry.start, start});
            append((struct entry){entry.call, end, entry.end});
        }
    }
}

void ledger_take(const char *call, uintptr_t start, size_t size)
{
    (void)pthread_mutex_lock(&mutex);
    if (start != 0) {
        cut_out(start, start + size);
        append((struct entry){call, start, start + size});
    }
    (void)pthread_mutex_unlock(&mutex);
}

void ledger_give(uintptr_t start, size_t size)
{
    (void)pthread_mutex_lock(&mutex);
    cut_out(start, start + size);
    (void)pthread_mutex_unlock(&mutex);
}

/* In one system call, since every run does it twice. */
static void find_open(bool is_open[MAX_FDS])
{
    struct pollfd fds[MAX_FDS];
    for (int fd = 0; fd < MAX_FDS; fd++)
        fds[fd] = (struct pollfd){.fd = fd};
    CHECK(poll(fds, MAX_FDS, 0) >= 0);
    for (int fd = 0; fd < MAX_FDS; fd++)
        is_open[fd] = !(fds[fd].revents & POLLNVAL);
}

void ledger_open(void)
{
    ledger_give(0, SIZE_MAX);
    find_open(was_open);
}

void ledger_check(void)
{
    (void)pthread_mutex_lock(&mutex);
    const char *leaked_from = entry_count > 0 ? entries[0].call : "";
    (void)pthread_mutex_unlock(&mutex);
    CHECK_STR(leaked_from, "");
    bool is_open[MAX_FDS];
    find_open(is_open);
    CHECK_OK(memcmp(is_open, was_open, sizeof is_open));
}
