/* Reading a CPU set from a file. */
#include "core/base/util.h"

#include <stdlib.h>
#include <string.h>

int fabosd_file_read_cpuset(struct fabosd_cpuset *out, const char *dir, const char *name)
{
    char *text = NULL;
    const ssize_t length = fabosd_file_load(&text, dir, name, FABOSD_CPUSET_INPUT_MAX);
    if (length < 0)
        return length == -EFBIG ? -E2BIG : (int)length;

    /* A NUL may end the value, but nothing may hide behind it. */
    int rc = 0;
    for (size_t i = strlen(text); i < (size_t)length; i++) {
        if (text[i] != '\0' && text[i] != '\n')
            rc = -EINVAL;
    }
    if (rc == 0)
        rc = fabosd_cpuset_parse(out, text, NULL);
    free(text);
    return rc;
}
