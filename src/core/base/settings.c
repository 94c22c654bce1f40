/* The table of FABOSD_* environment variables. */
#include "core/base/settings.h"
#include "core/base/sys.h"
#include "core/base/text.h"
#include "core/base/util.h"

#include <string.h>

#define THREE_WAY "auto|off|on"

static const struct {
    const char *name, *choices, *default_value, *help;
} settings[] = {
    [FABOSD__SETTING_LOG] = {"FABOSD_LOG", "off|error|warn|info|debug", "off",
                             "write diagnostics up to this level to stderr"},
    [FABOSD__SETTING_POLL_BACKEND] = {"FABOSD_POLL_BACKEND", "auto|poll|epoll|kqueue", "auto",
                                      "the backend of pollsets that leave the choice open"},
    [FABOSD__SETTING_MEMMON_UFFD] = {"FABOSD_MEMMON_UFFD", THREE_WAY, "auto",
                                     "try, skip or require userfaultfd for memory monitors"},
    [FABOSD__SETTING_MEMMON_HOOKS] =
        {"FABOSD_MEMMON_HOOKS", THREE_WAY, "auto",
         "try, skip or require libfabosd-hooks.so for memory monitors"},
};

static bool same_word(const char *value, const char *word, size_t length)
{
    return fabosd__compare_folded(value, word, length) == 0 &&
           value[length + strspn(value + length, FABOSD__SPACE)] == '\0';
}

/* Only the sign counts, so a number may have any length. */
static int three_way_number(const char *value)
{
    const char *digits = value + (*value == '-' || *value == '+');
    const size_t length = strspn(digits, FABOSD__DIGITS);
    if (length == 0 || !same_word(digits + length, "", 0))
        return -EINVAL;
    if (strspn(digits, "0") == length)
        return FABOSD__OFF;
    return *value == '-' ? FABOSD__AUTO : FABOSD__ON;
}

int fabosd__setting_choice(enum fabosd__setting id)
{
    const char *value = fabosd__getenv(settings[id].name);
    if (value != NULL)
        value += strspn(value, FABOSD__SPACE);
    if (value == NULL || *value == '\0')
        value = settings[id].default_value;

    const char *choice = settings[id].choices;
    for (int position = 0; *choice != '\0'; position++) {
        const size_t length = strcspn(choice, "|");
        if (same_word(value, choice, length))
            return position;
        choice += length + (choice[length] == '|');
    }
    return strcmp(settings[id].choices, THREE_WAY) == 0 ? three_way_number(value) : -EINVAL;
}

int fabosd_setting_at(struct fabosd_setting *out, int index)
{
    if (index < 0 || index >= (int)FABOSD__COUNT(settings))
        return -ENOENT;
    *out = (struct fabosd_setting){
        .name = settings[index].name,
        .choices = settings[index].choices,
        .default_value = settings[index].default_value,
        .help = settings[index].help,
        .value = fabosd__getenv(settings[index].name),
        .valid = fabosd__setting_choice((enum fabosd__setting)index) >= 0,
    };
    return 0;
}
