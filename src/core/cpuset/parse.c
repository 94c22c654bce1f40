/* CPU sets from text: lists and masks. */
#include "core/base/text.h"
#include "core/base/util.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define EN_DASH "\xe2\x80\x93"

enum {
    WORD_DIGITS = 8
}; /* in a 32-bit word of a mask */

struct scanner {
    const char *text;
    const char *at;
    struct fabosd_error *err;
};

/* From `first` to `last`, the first `used` CPUs of every `group`. */
struct range {
    uint64_t first, last, used, group;
};

/* A set whose words from `length` on are not yet written. Most sets end after a few words, and
 * clearing and copying all the others would take longer than parsing. */
struct partial {
    size_t length;
    struct fabosd_cpuset set;
};

static inline void add_bits(struct partial *partial, size_t word, uint64_t bits)
{
    for (; partial->length < word; partial->length++)
        partial->set.words[partial->length] = 0;
    if (partial->length == word)
        partial->set.words[partial->length++] = bits;
    else
        partial->set.words[word] |= bits;
}

static void finish(struct fabosd_cpuset *out, const struct partial *partial)
{
    const size_t written = partial->length * sizeof *out->words;
    memcpy(out->words, partial->set.words, written);
    memset(out->words + partial->length, 0, sizeof *out - written);
}

FABOSD__PRINTF(3, 4)
static void explain(const struct scanner *scanner, const char *where, const char *format, ...)
{
    if (scanner->err == NULL)
        return;
    va_list args;
    va_start(args, format);
    (void)vsnprintf(scanner->err->message, sizeof scanner->err->message, format, args);
    va_end(args);
    scanner->err->offset = (size_t)(where - scanner->text);
}

static int refuse(const struct scanner *scanner, const char *where, const char *why)
{
    explain(scanner, where, "%s", why);
    return -EINVAL;
}

static int expected(const struct scanner *scanner, const char *what)
{
    const unsigned char found = (unsigned char)*scanner->at;
    if (found == '\0' || found == '\n' || found == '\r')
        explain(scanner, scanner->at, "expected %s, but the %s ends", what,
                found ? "line" : "text");
    else if (found >= ' ' && found <= '~')
        explain(scanner, scanner->at, "expected %s, but found '%c'", what, found);
    else
        explain(scanner, scanner->at, "expected %s, but found byte 0x%02x", what, found);
    return -EINVAL;
}

/* ---- Tokens ---- */

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Takes `word`, given in lower case, in either case. */
static inline bool take(struct scanner *scanner, const char *word)
{
    const char *at = scanner->at;
    for (; *word != '\0'; word++, at++) {
        if (*at != *word && !(*word >= 'a' && fabosd__lower(*at) == *word))
            return false;
    }
    scanner->at = at;
    return true;
}

static inline void skip_blanks(struct scanner *scanner)
{
    while (take(scanner, " ") || take(scanner, "\t") || take(scanner, FABOSD__NO_BREAK_SPACE)) {
    }
}

static inline void skip_space(struct scanner *scanner)
{
    for (skip_blanks(scanner); *scanner->at >= '\n' && *scanner->at <= '\r'; skip_blanks(scanner))
        scanner->at++;
}

/* Takes an operator with the blanks around it, or nothing. */
static inline bool take_operator(struct scanner *scanner, const char *symbol)
{
    const char *start = scanner->at;
    skip_blanks(scanner);
    if (!take(scanner, symbol)) {
        scanner->at = start;
        return false;
    }
    skip_blanks(scanner);
    return true;
}

/* ---- Lists ---- */

/* Values that overflow come out as some very large one. */
static inline int take_number(struct scanner *scanner, const char *what, uint64_t *out)
{
    const char *start = scanner->at;
    const char *at = start;
    uint64_t value = 0;
    for (; is_digit(*at); at++) {
        if (value < UINT64_MAX / 100)
            value = value * 10 + (uint64_t)(*at - '0');
    }
    if (at == start)
        return expected(scanner, what);
    scanner->at = at;
    if (at - start >= 5 && *start == '0')
        return refuse(scanner, start, "this looks like a kernel mask: write mask: before it");
    *out = value;
    return 0;
}

static inline int take_cpu(struct scanner *scanner, const char *what, uint64_t *out)
{
    const char *start = scanner->at;
    const int rc = take_number(scanner, what, out);
    if (rc != 0 || *out < FABOSD_CPU_MAX)
        return rc;
    const int digits = (int)(scanner->at - start);
    explain(scanner, start, "CPU %.*s%s is out of range: the highest is %d%s",
            digits < 20 ? digits : 20, start, digits > 20 ? "..." : "", FABOSD_CPU_MAX - 1,
            digits == WORD_DIGITS ? " (write mask: before a kernel mask)" : "");
    return -ERANGE;
}

/* What follows the colon: STRIDE or USED/GROUP. */
static int take_step(struct scanner *scanner, struct range *range)
{
    const char *start = scanner->at;
    int rc = take_number(scanner, "a stride, as in 0-7:2", &range->group);
    if (rc != 0)
        return rc;
    if (!take_operator(scanner, "/"))
        return range->group > 0 ? 0 : refuse(scanner, start, "the stride must be at least 1");

    const char *group_start = scanner->at;
    range->used = range->group;
    rc = take_number(scanner, "a group size, as in 0-7:2/4", &range->group);
    if (rc != 0)
        return rc;
    if (range->group == 0)
        return refuse(scanner, group_start, "the group size must be at least 1");
    if (range->used > range->group)
        return refuse(scanner, start, "cannot use more CPUs than a group has: write USED/GROUP");
    return 0;
}

static int take_range(struct scanner *scanner, struct range *range)
{
    const char *start = scanner->at;
    *range = (struct range){.used = 1, .group = 1};
    int rc = take_cpu(scanner, "a CPU number", &range->first);
    range->last = range->first;
    if (rc != 0 || *scanner->at == ',')
        return rc;

    if (scanner->at[0] == '-' && is_digit(scanner->at[1])) {
        scanner->at++;
    } else if (!take_operator(scanner, "-") && !take_operator(scanner, EN_DASH)) {
        if (take_operator(scanner, ":"))
            return refuse(scanner, start, "a stride needs a range, as in 0-7:2");
        return 0;
    }
    rc = take_cpu(scanner, "the last CPU of the range", &range->last);
    if (rc != 0)
        return rc;
    if (range->last < range->first) {
        explain(scanner, start, "the range runs backwards: write %d-%d", (int)range->last,
                (int)range->first);
        return -EINVAL;
    }
    return *scanner->at != ',' && take_operator(scanner, ":") ? take_step(scanner, range) : 0;
}

/* Adds the CPUs from `first` to `last` that match `pattern`, which starts at `first` and repeats
 * every `period` bits, below 64. Working by words keeps a long text of wide ranges quick. */
static void add_pattern(struct partial *set, unsigned first, unsigned last, uint64_t pattern,
                        unsigned period)
{
    uint64_t bits = pattern << (first % 64);
    unsigned i = first / 64;
    while (i < last / 64) {
        add_bits(set, i++, bits);
        const unsigned phase = period == 1 ? 0 : (i * 64 - first) % period;
        bits = pattern >> phase | pattern << (period - phase);
    }
    add_bits(set, i, bits & (UINT64_MAX >> (63 - last % 64)));
}

static void add_range(struct partial *set, const struct range *range)
{
    if (range->used == range->group) {
        add_pattern(set, (unsigned)range->first, (unsigned)range->last, UINT64_MAX, 1);
    } else if (range->group < 64) {
        uint64_t pattern = (UINT64_C(1) << range->used) - 1;
        for (uint64_t filled = range->group; filled < 64; filled *= 2)
            pattern |= pattern << filled;
        add_pattern(set, (unsigned)range->first, (unsigned)range->last, pattern,
                    (unsigned)range->group);
    } else if (range->used > 0) {
        for (uint64_t first = range->first; first <= range->last; first += range->group) {
            const uint64_t end = first + range->used - 1;
            add_pattern(set, (unsigned)first, (unsigned)(end < range->last ? end : range->last),
                        UINT64_MAX, 1);
        }
    }
}

/* Returns whether there was a comma or white space, or the text ends. */
static inline bool skip_separators(struct scanner *scanner)
{
    const char *start = scanner->at;
    take(scanner, ",");
    while (!is_digit(*scanner->at) && *scanner->at != '\0') {
        skip_space(scanner);
        if (!take(scanner, ","))
            break;
    }
    return scanner->at != start || *scanner->at == '\0';
}

/* Where a list went wrong, a mask without its prefix is the likely cause. */
static void hint_at_mask(const struct scanner *scanner, const char *item)
{
    const size_t hex = strspn(item, FABOSD__HEX_DIGITS);
    if (fabosd__has_hex_prefix(item))
        explain(scanner, item, "a mask cannot be part of a list");
    else if (hex > strspn(item, FABOSD__DIGITS) && strchr(", \t\r\n", item[hex]) != NULL)
        explain(scanner, item, "CPU numbers are decimal: write 0x or mask: before a mask");
}

static int parse_list(struct scanner *scanner, struct partial *set)
{
    skip_separators(scanner);
    while (*scanner->at != '\0') {
        const char *item = scanner->at;
        struct range range;
        int rc = take_range(scanner, &range);
        if (rc == 0 && !skip_separators(scanner))
            rc = expected(scanner, "a comma");
        if (rc != 0) {
            if (rc == -EINVAL)
                hint_at_mask(scanner, item);
            return rc;
        }
        add_range(set, &range);
    }
    return 0;
}

/* ---- Masks ---- */

/* Takes `digits` hex digits, of which the last stands for the four CPUs from `base`. */
static int take_word(struct scanner *scanner, size_t digits, size_t base, struct partial *set)
{
    for (; digits > 0; digits--, scanner->at++) {
        const char c = *scanner->at;
        const uint64_t value = (uint64_t)fabosd__hex_value(c);
        const size_t cpu = base + (digits - 1) * 4;
        if (value == 0)
            continue;
        if (cpu >= FABOSD_CPU_MAX) {
            explain(scanner, scanner->at, "the mask is too wide: the highest CPU is %d",
                    FABOSD_CPU_MAX - 1);
            return -ERANGE;
        }
        add_bits(set, cpu / 64, value << (cpu % 64));
    }
    return 0;
}

/* Checks the word that the scanner stands at, and leaves it at the word's digits. */
static int start_word(struct scanner *scanner, bool kernel, bool alone, size_t *digits)
{
    skip_space(scanner);
    const bool prefixed = take(scanner, "0x");
    *digits = strspn(scanner->at, FABOSD__HEX_DIGITS);
    if (*digits == 0 && (prefixed || kernel))
        return expected(scanner, "a hexadecimal digit");
    /* hwloc writes a last word of 0 out, and a stray comma would move every CPU up by 32. */
    if (*scanner->at == '\0')
        return refuse(scanner, scanner->at, "a mask cannot end in a comma: drop it, or add 0x0");
    if (*digits > WORD_DIGITS && !alone)
        return refuse(scanner, scanner->at, "a word between commas has at most 8 digits");
    if (*digits != 0 && *digits != WORD_DIGITS && !prefixed && !kernel)
        return refuse(scanner, scanner->at,
                      "a list cannot follow a mask: each word needs 0x, or all 8 digits");
    return 0;
}

static int parse_mask(struct scanner *scanner, bool kernel, struct partial *set)
{
    size_t commas = 0;
    for (const char *at = scanner->at; *at != '\0'; at++)
        commas += *at == ',';

    for (size_t word = commas;; word--) {
        size_t digits = 0;
        int rc = start_word(scanner, kernel, commas == 0, &digits);
        if (rc == 0)
            rc = take_word(scanner, digits, word * 32, set);
        if (rc != 0)
            return rc;
        skip_space(scanner);
        if (*scanner->at == '\0')
            return 0;
        if (!take(scanner, ","))
            return expected(scanner, "a comma or the end of the mask");
    }
}

int fabosd_cpuset_parse(struct fabosd_cpuset *out, const char *text, struct fabosd_error *err)
{
    struct scanner scanner = {.text = text, .at = text, .err = err};
    if (text == NULL) {
        scanner.text = "";
        return refuse(&scanner, scanner.text, "no CPU set was given");
    }
    if (strnlen(text, FABOSD_CPUSET_INPUT_MAX + 1) > FABOSD_CPUSET_INPUT_MAX) {
        explain(&scanner, text + FABOSD_CPUSET_INPUT_MAX, "the text is longer than 1 MiB");
        return -E2BIG;
    }
    scanner.at += fabosd__bom_length(text);
    skip_space(&scanner);

    struct partial parsed;
    parsed.length = 0;
    struct scanner ahead = scanner;
    int rc;
    if (take(&ahead, "mask") && take_operator(&ahead, ":"))
        rc = parse_mask(&ahead, true, &parsed);
    else if (fabosd__has_hex_prefix(scanner.at))
        rc = parse_mask(&scanner, false, &parsed);
    else
        rc = parse_list(&scanner, &parsed);
    if (rc == 0)
        finish(out, &parsed);
    return rc;
}
