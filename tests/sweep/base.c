/* Files, condition variables, pages and interfaces. */
#include "sweep/sweep.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

TEST(files)
{
    char path[] = "/tmp/fabosd-sweep-XXXXXX";
    const int fd = mkstemp(path);
    CHECK_EQ(write(fd, "12\n", 3), 3);
    while (sweep_next()) {
        char text[3] = "x";
        char *whole;
        int64_t number;
        struct fabosd_cpuset cpus;
        bool was_blocking;
        CHECK_EQ(TRY_AND(sweep_nothing, fabosd_file_read(NULL, path, text, sizeof text), !*text),
                 2);
        CHECK_STR(text, "12");
        CHECK_OK(TRY_OUT(number, fabosd_file_read_int(&number, NULL, path)));
        CHECK_EQ(number, 12);
        CHECK_OK(TRY_OUT(cpus, fabosd_file_read_cpuset(&cpus, NULL, path)));
        CHECK_CPUS(&cpus, "12");
        CHECK_EQ(TRY_OUT(whole, fabosd_file_load(&whole, NULL, path, MIB)), 3);
        CHECK_STR(whole, "12\n");
        free(whole);
        CHECK_OK(TRY_OUT(was_blocking, fabosd_fd_set_blocking(fd, false, &was_blocking)));
        CHECK(was_blocking && (fcntl(fd, F_GETFL) & O_NONBLOCK));
        CHECK_OK(fabosd_fd_set_blocking(fd, true, NULL));
    }
    CHECK_OK(unlink(path));
}

TEST(cond)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    while (sweep_next()) {
        struct fabosd_cond *cond;
        CHECK_OK(TRY_OUT(cond, fabosd_cond_open(&cond)));
        CHECK_OK(pthread_mutex_lock(&mutex));
        CHECK_EQ(TRY(fabosd_cond_wait(cond, &mutex, 1000)), -ETIMEDOUT);
        CHECK_OK(pthread_mutex_unlock(&mutex));
        TRY_VOID(fabosd_cond_close(cond));
    }
}

static void sweep_pages(struct fabosd_pages_opts opts)
{
    while (sweep_next()) {
        struct fabosd_pages pages;
        CHECK_OK(TRY_OUT(pages, fabosd_pages_map(&pages, 5000, &opts)));
        CHECK(pages.size >= 5000 && (uintptr_t)pages.addr % pages.page_size == 0);
        CHECK(opts.alignment == 0 || (uintptr_t)pages.addr % opts.alignment == 0);
        CHECK(opts.huge == FABOSD_HUGE_PREFER || pages.backing == FABOSD_BACKING_SMALL);
        if (pages.backing != FABOSD_BACKING_TRANSPARENT) /* clearing a huge page is slow */
            CHECK_EQ(((char *)pages.addr)[4999]++, 0);
        CHECK_OK(TRY_AND(sweep_nothing, fabosd_pages_unmap(&pages), pages.addr != NULL));
    }
}

TEST(pages)
{
    const uint32_t flags =
        FABOSD_PAGES_LOCK | (layer_has("no-fork-pages") ? FABOSD_PAGES_NO_FORK : 0);
    sweep_pages((struct fabosd_pages_opts){.huge = FABOSD_HUGE_NEVER, .flags = flags});
    sweep_pages((struct fabosd_pages_opts){.flags = FABOSD_PAGES_POPULATE, .alignment = MIB});
    sweep_pages((struct fabosd_pages_opts){.huge = FABOSD_HUGE_PREFER, .alignment = 64 * MIB});
}

TEST(page_sizes)
{
    static const char probe = 0;
    size_t sizes[8];
    const int count = fabosd_page_sizes(sizes, COUNT(sizes));
    skip_unless_layer_has("huge-pages");
    while (sweep_next()) {
        size_t size;
        const int64_t found = TRY_OUT(sizes, fabosd_page_sizes(sizes, COUNT(sizes)));
        CHECK(found == count || (found > 0 && sweep_refused()));
        CHECK_OK(TRY_OUT(size, fabosd_page_size_at(&size, &probe)));
        CHECK_EQ(size, sizes[0]);
    }
}

TEST(interfaces)
{
    struct fabosd_netif *known = NULL;
    const int count = fabosd_netif_list(&known);
    CHECK(count > 0);
    while (sweep_next()) {
        struct fabosd_netif *list;
        const int64_t found = TRY_OUT(list, fabosd_netif_list(&list));
        CHECK_EQ(found, count);
        for (int i = 0; i < count; i++) {
            CHECK_STR(list[i].name, known[i].name);
            CHECK(list[i].bits_per_second == known[i].bits_per_second || sweep_refused());
        }
        free(list);
    }
    free(known);
}
