/* Two copies of the library in one process. */
#include "memmon-paths/plugin.h"
#include "memmon/kernel.h"
#include "memmon/support.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *plugin;

static const struct plugin *load(void)
{
    plugin = dlopen(PLUGIN, RTLD_NOW);
    CHECK(plugin != NULL);
    const struct plugin *copy = dlsym(plugin, "plugin");
    CHECK(copy != NULL);
    return copy;
}

TEST(second_copy_is_refused_only_the_mappings_of_the_first)
{
    struct fabosd_memmon *mine = open_monitor();
    struct fabosd_memmon *theirs = NULL;
    const struct plugin *copy = load();
    CHECK_OK(copy->open(&theirs, NULL));
    char *pages = map_pages(2);
    CHECK_OK(mprotect(pages, PAGE, PROT_READ));
    CHECK_OK(fabosd_memmon_watch(mine, pages, 1));
    CHECK_EQ(copy->watch(theirs, pages, 1), -EBUSY);
    CHECK_OK(copy->watch(theirs, pages + PAGE, 1));
    CHECK_EQ(fabosd_memmon_watch(mine, pages, 2 * PAGE), -EBUSY);

    release(mine, pages, 2 * PAGE);
    CHECK_REPORTS(mine, pages, 1);
    struct reports reports = {0};
    while (copy->drain(theirs, note_report, &reports) == -EAGAIN)
        continue;
    CHECK_EQ(times_reported(&reports, pages + PAGE, 1), 1);

    CHECK_OK(copy->watch(theirs, pages, 1));
    copy->close(theirs);
    CHECK_OK(fabosd_memmon_watch(mine, pages, 1));
    fabosd_memmon_close(mine);
}

/* With an allocator other than glibc's, HEAP_FLAGS asks for exact pages. */
TEST(two_copies_and_another_userfaultfd_share_the_heap)
{
    const struct fabosd_memmon_opts opts = {FABOSD_MEMMON_UFFD, HEAP_FLAGS};
    const size_t sizes[] = {4 * PAGE, 40 * MIB};
    struct fabosd_memmon *mine = open_backend(opts.backend, opts.flags);
    struct fabosd_memmon *theirs = NULL;
    const struct plugin *copy = load();
    CHECK_OK(copy->open(&theirs, &opts));
    for (const size_t *size = sizes; size < sizes + COUNT(sizes); size++) {
        char *buffers[3];
        for (size_t i = 0; i < COUNT(buffers); i++) {
            buffers[i] = aligned_alloc(PAGE, *size);
            CHECK(buffers[i] != NULL);
            memset(buffers[i], 1, 4 * PAGE);
        }
        CHECK_OK(fabosd_memmon_watch(mine, buffers[0], *size));
        CHECK_OK(copy->watch(theirs, buffers[1], *size));
        const int other = register_elsewhere(buffers[2], *size);

        struct reports reports = {0};
        for (size_t i = 0; i < 2; i++)
            CHECK_OK(madvise(buffers[i], PAGE, MADV_DONTNEED));
        CHECK_REPORTS(mine, buffers[0], *size);
        while (copy->drain(theirs, note_report, &reports) == -EAGAIN)
            continue;
        CHECK(reports.count == 1 && times_reported(&reports, buffers[1], *size) == 1);
        CHECK(is_taken(buffers[2]));
        CHECK_OK(close(other));
        for (size_t i = 0; i < COUNT(buffers); i++)
            free(buffers[i]);
    }
    copy->close(theirs);
    fabosd_memmon_close(mine);
}

static void do_nothing(void *arg)
{
    (void)arg;
}

TEST(unloaded_copy_leaves_no_thread_handler_or_registration)
{
    fabosd_memmon_close(open_monitor());
    char *page = map_pages(1);
    const int fds = count_open_fds();
    for (int round = test_rounds(10); round > 0; round--) {
        struct fabosd_memmon *mon = NULL;
        const struct plugin *copy = load();
        CHECK_OK(copy->open(&mon, NULL));
        CHECK_OK(copy->watch(mon, page, 1));
        copy->close(mon);
        CHECK_OK(dlclose(plugin));
        map_over(page, PAGE);
        child_finish(child_start(do_nothing, NULL));
    }
    CHECK_EQ(count_open_fds(), fds);
}
