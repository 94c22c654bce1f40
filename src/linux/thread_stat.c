/* A thread's "stat" file in /proc. */
#include "core/base/clock.h"
#include "linux/threads.h"

#include <stdlib.h>
#include <string.h>

enum { /* as proc(5) numbers the fields of "stat" */
    STATE = 3,
    USER_TICKS = 14,
    SYSTEM_TICKS = 15,
    PROCESSOR = 39
};

/* Returns the number in a field, given the text from the state on; -1 unless it is 0 to `max`. */
static int64_t number_at(const char *text, int field, int64_t max)
{
    for (int at = STATE; at < field; at++) {
        text = strchr(text, ' ');
        if (text == NULL)
            return -1;
        text++;
    }
    char *end = NULL;
    const long long value = strtoll(text, &end, 10);
    return end != text && (*end == ' ' || *end == '\0') && value >= 0 && value <= max ? value : -1;
}

int fabosd__parse_thread_stat(struct fabosd_thread_info *out, const char *text, int64_t tick_ns)
{
    /* The name is not escaped, but no later field holds a parenthesis. */
    char *before = NULL;
    const long long tid = strtoll(text, &before, 10);
    const char *after = strrchr(text, ')');
    if (strncmp(before, " (", 2) != 0 || after == NULL || after[1] != ' ')
        return -EBADMSG;
    const char *name = before + 2;
    const char *state = after + 2;
    if (*state == 'Z' || *state == 'X' || tid == 0)
        return -ESRCH;

    const int64_t max_ticks = INT64_MAX / 4 / tick_ns;
    const int64_t user = number_at(state, USER_TICKS, max_ticks);
    const int64_t system = number_at(state, SYSTEM_TICKS, max_ticks);
    const int64_t cpu = number_at(state, PROCESSOR, FABOSD_CPU_MAX - 1);
    if (tid < 0 || tid > INT32_MAX || user < 0 || system < 0 || cpu < 0)
        return -EBADMSG;

    *out = (struct fabosd_thread_info){.tid = (pid_t)tid,
                                       .last_cpu = (int)cpu,
                                       .running = *state == 'R',
                                       .cpu_time_ns = (user + system) * tick_ns};
    const size_t length = (size_t)(after - name);
    memcpy(out->name, name, length < sizeof out->name ? length : sizeof out->name - 1);
    return 0;
}

int fabosd__read_thread_stat(struct fabosd_thread_info *out, pid_t pid, pid_t tid)
{
    char dir[FABOSD__TASK_DIR_SIZE];
    char text[2048];
    fabosd__task_dir(dir, pid, tid);
    const ssize_t length = fabosd_file_read(dir, "stat", text, sizeof text);
    if (length < 0)
        return fabosd__proc_error((int)length);
    const int rc =
        fabosd__parse_thread_stat(out, text, FABOSD__NS_PER_SECOND / sysconf(_SC_CLK_TCK));
    return rc != 0 ? rc : strrchr(text, ')')[2];
}
