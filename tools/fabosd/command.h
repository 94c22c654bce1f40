/* What the subcommands share. A failure that they cannot mend prints its reason and exits. */
#ifndef FABOSD_COMMAND_H
#define FABOSD_COMMAND_H

#include <fabosd.h>

#include <errno.h>
#include <getopt.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array)        (sizeof(array) / sizeof((array)[0]))
#define PRINTF(text, first) __attribute__((format(printf, text, first)))

struct arguments;

struct command {
    const char *name;
    const char *summary;
    const char *help;
    const struct option *options; /* --help is added to them */
    int (*main)(struct arguments *args);
    bool exits_like_env; /* with 125 for every failure of its own */
};

extern const struct command calc_command, info_command, run_command;

/* ---- main.c: messages, on stderr. Outside text in them needs no escaping by the caller. ---- */

void warn(const char *format, ...) PRINTF(1, 2);
void complain(const char *format, ...) PRINTF(1, 2);
void hint(const char *format, ...) PRINTF(1, 2);
_Noreturn void give_up(void);
_Noreturn void fail(const char *format, ...) PRINTF(1, 2);
_Noreturn void fail_usage(const char *format, ...) PRINTF(1, 2);

/* Returns its argument, unless that is the NULL of a failed allocation. */
void *allocated(void *memory);

/* ---- arguments.c ---- */

struct arguments {
    const struct command *command;
    int count;
    char **words;
    bool past_options; /* "--" has been seen */
    const char *value; /* of the option or operand just returned */
};

enum {
    ARGUMENTS_END = -1,
    OPERAND = 1
};

/* Returns the next option's code, OPERAND or ARGUMENTS_END, and answers --help itself. */
int next_argument(struct arguments *args);

/* Stores the operand just returned in `*slot`; it is one too many if that is taken, or NULL. */
void take_operand(const struct arguments *args, const char **slot);

/* The position of `value` among `choices`, in either letter case. */
size_t choose(const char *what, const char *value, const char *const *choices, size_t count);

/* ---- cpus.c ---- */

/* Turns a CPUS argument into a set. */
struct fabosd_cpuset resolve_cpus(const char *argument);

/* Explains what a bind call with this result did not do, and gives up if it failed. */
void check_binding(int rc, const struct fabosd_cpuset *cpus,
                   const struct fabosd_bind_report *report);

/* ---- text.c ---- */

/* The length of the valid UTF-8 character at `text`, or 0. */
size_t decode_character(const char *text, uint32_t *code);

/* Prints up to `length` bytes so that a terminal only shows them. Returns the characters printed;
 * with a NULL stream it only counts. */
size_t print_escaped(FILE *stream, const char *text, size_t length);

/* Prints the line of `text` around `offset` on stderr, with a caret under that byte. */
void print_caret(const char *text, size_t offset);

/* These return one of a few buffers, which take turns. */
const char *list_text(const struct fabosd_cpuset *set);
const char *size_text(uint64_t bytes);

/* ---- json.c ---- */

/* A string in which bytes that are not UTF-8 become U+FFFD; null for NULL. */
json_t *text_to_json(const char *text);

/* Appends `item` to `array`, which takes it over. */
void append_json(json_t *array, json_t *item);

/* Prints a result, and releases it. */
void print_json(json_t *result);

#endif
