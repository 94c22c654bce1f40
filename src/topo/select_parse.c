/* The syntax of selectors. Their lists are those of fabosd_cpuset_parse(). */
#include "core/base/text.h"
#include "topo/selection.h"

#include <string.h>

#define BLANKS     " \t"
#define SEPARATORS BLANKS ",\n\v\f\r"
#define LETTERS    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static const char words[][sizeof "isolated"] = {[FABOSD__WORD_NODE] = "node",
                                                [FABOSD__WORD_PACKAGE] = "package",
                                                [FABOSD__WORD_L3] = "l3",
                                                [FABOSD__WORD_CORE] = "core",
                                                [FABOSD__WORD_KIND] = "kind",
                                                [FABOSD__WORD_CPU] = "cpu",
                                                [FABOSD__WORD_NEAR] = "near",
                                                [FABOSD__WORD_ALL] = "all",
                                                [FABOSD__WORD_ISOLATED] = "isolated"};

const char *fabosd__word_name(enum fabosd__word word)
{
    return word == FABOSD__WORD_PLUS ? words[FABOSD__WORD_CPU] : words[word];
}

/* ---- Tokens ---- */

static bool is_one_of(char c, const char *set)
{
    return c != '\0' && strchr(set, c) != NULL;
}

/* The length of a run of bytes from `set` and of no-break spaces. */
static size_t span(const char *at, const char *set)
{
    size_t length = strspn(at, set);
    while (strncmp(at + length, FABOSD__NO_BREAK_SPACE, 2) == 0)
        length += 2 + strspn(at + length + 2, set);
    return length;
}

static size_t word_length(const char *at)
{
    return strspn(at, LETTERS FABOSD__DIGITS "_");
}

static bool is_word(const char *at, const char *word)
{
    return word_length(at) == strlen(word) && fabosd__compare_folded(at, word, strlen(word)) == 0;
}

/* Returns an enum fabosd__word, or -1. */
static int word_at(const char *at)
{
    for (size_t i = 0; i < FABOSD__COUNT(words); i++) {
        if (is_word(at, words[i]))
            return (int)i;
    }
    return *at == '+' ? FABOSD__WORD_PLUS : -1;
}

static size_t start_of(const char *text)
{
    const size_t bom = fabosd__bom_length(text);
    return bom + span(text + bom, SEPARATORS);
}

static char *here(const struct fabosd__selection *selection)
{
    return selection->text + selection->at;
}

static bool take_word(struct fabosd__selection *selection, const char *word)
{
    const bool found = is_word(here(selection), word);
    selection->at += found ? strlen(word) : 0;
    return found;
}

/* Takes a symbol with the blanks around it, or nothing. */
static bool take_symbol(struct fabosd__selection *selection, char symbol)
{
    const size_t blanks = span(here(selection), BLANKS);
    if (here(selection)[blanks] != symbol)
        return false;
    selection->at += blanks + 1;
    selection->at += span(here(selection), BLANKS);
    return true;
}

static int expected(const struct fabosd__selection *selection, const char *what)
{
    const char *at = here(selection);
    const size_t length = word_length(at) > 0 ? word_length(at) : 1;
    if (*at == '\0' || *at == '\n' || *at == '\r')
        return FABOSD__FAIL(selection->err, -EINVAL, selection->at, "expected %s, but the %s ends",
                            what, *at != '\0' ? "line" : "text");
    return FABOSD__FAIL(selection->err, -EINVAL, selection->at, "expected %s, but found \"%.*s\"",
                        what, length < 32 ? (int)length : 32, at);
}

static int bare_number(struct fabosd_error *err, size_t offset)
{
    return FABOSD__FAIL(err, -EINVAL, offset,
                        "this number continues no list: beside selectors, write cpu: before it");
}

bool fabosd__is_selector(const char *text, struct fabosd_error *err)
{
    const char *first = text + start_of(text);
    if (word_at(first) >= 0)
        return true;
    if (is_one_of(*first, FABOSD__DIGITS) && err->offset > 0 && word_at(text + err->offset) >= 0 &&
        is_one_of(text[err->offset - 1], SEPARATORS))
        (void)bare_number(err, (size_t)(first - text));
    /* A word of hexadecimal digits has got the hint that it is a mask. */
    return is_one_of(*first, LETTERS) && !is_word(first, "mask") &&
           strspn(first, FABOSD__HEX_DIGITS) < word_length(first);
}

/* ---- Steps ---- */

/* A list runs up to the next dot or selector, less the separators before that. */
static size_t list_length(const char *list)
{
    const size_t limit = strcspn(list, LETTERS ".+");
    size_t length = 0;
    for (size_t at = 0; at < limit; at += span(list + at, SEPARATORS))
        length = ++at;
    return length;
}

static int parse_list(struct fabosd__selection *selection, struct fabosd__step *step)
{
    if (step->word != FABOSD__WORD_PLUS && take_word(selection, "all")) {
        step->every = true;
        return 0;
    }
    char *list = here(selection);
    if (!is_one_of(*list, FABOSD__DIGITS))
        return expected(selection, "a list such as 0-3");

    const size_t length = list_length(list);
    const char next = list[length];
    struct fabosd_error err;
    list[length] = '\0';
    const int rc = fabosd_cpuset_parse(&step->list, list, &err);
    list[length] = next;

    /* The valid range of an index is known only later. */
    step->too_high = rc == -ERANGE && step->word != FABOSD__WORD_CPU;
    if (rc != 0 && !step->too_high)
        return FABOSD__FAIL(selection->err, rc, selection->at + err.offset, "%s", err.message);
    selection->at += length;
    return 0;
}

static int parse_name(struct fabosd__selection *selection)
{
    const char *name = here(selection);
    size_t length = 0;
    while (name[length] != '\0' && span(name + length, SEPARATORS) == 0)
        length++;
    selection->at += length;
    return length > 0 ? 0 : expected(selection, "a device such as eth0");
}

static int parse_argument(struct fabosd__selection *selection, struct fabosd__step *step)
{
    if (step->word == FABOSD__WORD_NEAR)
        return parse_name(selection);
    if (step->word != FABOSD__WORD_KIND)
        return parse_list(selection, step);
    step->fastest = take_word(selection, "performance");
    if (step->fastest || take_word(selection, "efficiency"))
        return 0;
    return expected(selection, "performance or efficiency");
}

static int parse_step(struct fabosd__selection *selection, struct fabosd__step *step)
{
    const int word = word_at(here(selection));
    if (word < 0)
        return expected(selection, "a selector (all, +N, cpu:, node:, package:, l3:, core:, near:, "
                                   "kind: or isolated)");
    *step = (struct fabosd__step){.word = (enum fabosd__word)word, .offset = selection->at};
    selection->at += word_length(here(selection));
    if (word == FABOSD__WORD_ALL || word == FABOSD__WORD_ISOLATED)
        return 0;
    if (!take_symbol(selection, word == FABOSD__WORD_PLUS ? '+' : ':'))
        return expected(selection, "a colon, as in core:0-3");

    step->offset = selection->at;
    const int rc = parse_argument(selection, step);
    step->length = selection->at - step->offset;
    return rc;
}

int fabosd__parse_term(struct fabosd__selection *selection, struct fabosd__term *term)
{
    if (selection->at == 0)
        selection->at = start_of(selection->text);
    if (*here(selection) == '\0')
        return 0;
    if (is_one_of(*here(selection), FABOSD__DIGITS))
        return bare_number(selection->err, selection->at);

    term->count = 0;
    do {
        if (term->count == FABOSD__STEPS_MAX)
            return FABOSD__FAIL(selection->err, -EINVAL, selection->at,
                                "a selector has at most %d parts between dots", FABOSD__STEPS_MAX);
        const int rc = parse_step(selection, &term->steps[term->count++]);
        if (rc != 0)
            return rc;
    } while (take_symbol(selection, '.'));

    const size_t separators = span(here(selection), SEPARATORS);
    if (separators == 0 && *here(selection) != '\0')
        return expected(selection, "a comma or a dot");
    selection->at += separators;
    return 1;
}
