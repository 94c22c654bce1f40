/* Listing interfaces with getifaddrs(3), which has an entry for each link and each address. */
#include "core/base/util.h"
#include "core/wire/sys.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    const struct ifaddrs *source;
    unsigned index;
    size_t position; /* keeps a link ahead of its addresses, and those in the OS's order */
    bool labelled;   /* its name may be a label, and need not be the interface's */
};

struct entries {
    struct entry *all;
    size_t count;
    size_t next; /* where the next label is likely to match */
};

static int by_index(const void *a, const void *b)
{
    const struct entry *left = a;
    const struct entry *right = b;
    if (left->index != right->index)
        return left->index < right->index ? -1 : 1;
    return (left->position > right->position) - (left->position < right->position);
}

static void take_label(void *arg, const char *label, struct in_addr address, unsigned index)
{
    struct entries *entries = arg;
    for (size_t i = 0; i < entries->count; i++) {
        struct entry *entry = &entries->all[(entries->next + i) % entries->count];
        struct fabosd_netif_address own;
        if (!entry->labelled && fabosd__netif_address(&own, entry->source) &&
            own.family == AF_INET && memcmp(own.bytes, &address, sizeof address) == 0 &&
            strcmp(entry->source->ifa_name, label) == 0) {
            entry->index = index;
            entry->labelled = true;
            entries->next = entry->position + 1;
            return;
        }
    }
}

/* Returns how many entries belong to an interface that still exists. */
static int sort_entries(struct entry *entries, const struct ifaddrs *source, size_t count)
{
    for (size_t i = 0; i < count; i++, source = source->ifa_next)
        entries[i] = (struct entry){.source = source, .position = i};
    const int rc = fabosd__each_address_label(take_label, &(struct entries){entries, count, 0});
    if (rc != 0)
        return rc;

    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!entries[i].labelled)
            entries[i].index = if_nametoindex(entries[i].source->ifa_name);
        if (entries[i].index != 0)
            entries[kept++] = entries[i];
        else if (errno != ENODEV && errno != ENXIO)
            return fabosd__errno();
    }
    qsort(entries, kept, sizeof *entries, by_index);
    return (int)kept;
}

static int take_link(struct fabosd_netif *out, const struct entry *entry)
{
    const unsigned flags = entry->source->ifa_flags;
    const bool running = (flags & IFF_UP) && (flags & IFF_RUNNING);
    (void)snprintf(out->name, sizeof out->name, "%s", entry->source->ifa_name);
    out->index = entry->index;
    out->flags = (flags & IFF_UP ? FABOSD_NETIF_UP : 0U) | (running ? FABOSD_NETIF_RUNNING : 0U) |
                 (flags & IFF_LOOPBACK ? FABOSD_NETIF_LOOPBACK : 0U);
    out->bits_per_second = FABOSD_NETIF_SPEED_UNKNOWN;
    /* Without a link, drivers report a stale or nominal speed. */
    return running ? fabosd__link_speed(&out->bits_per_second, entry->source) : 0;
}

/* The block has room for `count` interfaces, and behind them for as many addresses. */
static int describe(struct fabosd_netif **out, const struct entry *entries, size_t count)
{
    struct fabosd_netif *list =
        calloc(count + 1, sizeof *list + sizeof(struct fabosd_netif_address));
    if (list == NULL)
        return -ENOMEM;
    struct fabosd_netif_address *address = (void *)(list + count);
    int last = -1;
    for (size_t i = 0; i < count; i++) {
        if (last < 0 || entries[i].index != list[last].index) {
            if (entries[i].labelled) /* its interface has gone */
                continue;
            list[++last].addresses = address;
            const int rc = take_link(&list[last], &entries[i]);
            if (rc != 0) {
                free(list);
                return rc;
            }
        }
        if (fabosd__netif_address(address, entries[i].source)) {
            address++;
            list[last].address_count++;
        }
    }
    *out = list;
    return last + 1;
}

int fabosd_netif_list(struct fabosd_netif **out)
{
    struct ifaddrs *all = NULL;
    int rc;
    do {
        rc = fabosd__check(getifaddrs(&all));
    } while (rc == -EINTR);
    if (rc != 0)
        return rc;
    size_t count = 0;
    for (const struct ifaddrs *source = all; source != NULL; source = source->ifa_next)
        count++;
    struct entry *entries = calloc(count + 1, sizeof *entries);
    rc = entries != NULL ? sort_entries(entries, all, count) : -ENOMEM;
    if (rc >= 0)
        rc = describe(out, entries, (size_t)rc);
    free(entries);
    freeifaddrs(all);
    return rc;
}
