/* Options and operands, in the order in which they were typed. */
#include "command.h"

#include <strings.h>

int next_argument(struct arguments *args)
{
    if (optind < args->count && !args->past_options && strcmp(args->words[optind], "--") == 0) {
        args->past_options = true;
        optind++;
    }
    if (optind >= args->count)
        return ARGUMENTS_END;

    const char *word = args->words[optind];
    if (args->past_options || word[0] != '-' || word[1] == '\0') {
        args->value = args->words[optind++];
        return OPERAND;
    }
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
        (void)fputs(args->command->help, stdout);
        exit(EXIT_SUCCESS);
    }
    opterr = 0;
    const int code = getopt_long(args->count, args->words, "+:", args->command->options, NULL);
    if (code == ':')
        fail_usage("%s needs a value", word);
    if (code == '?')
        fail_usage("unknown option '%s'", word);
    args->value = optarg;
    return code;
}

void take_operand(const struct arguments *args, const char **slot)
{
    if (slot == NULL || *slot != NULL)
        fail_usage("unexpected argument '%s'", args->value);
    *slot = args->value;
}

size_t choose(const char *what, const char *value, const char *const *choices, size_t count)
{
    char all[128] = "";
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(value, choices[i]) == 0)
            return i;
        const size_t length = strlen(all);
        (void)snprintf(all + length, sizeof all - length, "%s%s", i > 0 ? ", " : "", choices[i]);
    }
    fail_usage("unknown %s '%s': choose from %s", what, value, all);
}

int parse_number(const char *what, const char *value, int least, int most)
{
    char *end = NULL;
    const long long number = strtoll(value, &end, 10);
    if (end == value || end[strspn(end, " \t\r\n")] != '\0' || number < least || number > most)
        fail_usage("%s is '%s', but must be a number from %d to %d", what, value, least, most);
    return (int)number;
}
