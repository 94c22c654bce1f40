/* What the build says of the OS layer. */
#include "support/test.h"

#include <stdio.h>
#include <string.h>

static bool lists(const char *list, const char *word)
{
    char item[64];
    (void)snprintf(item, sizeof item, ",%s,", word);
    return strstr(list, item) != NULL;
}

bool layer_has(const char *feature)
{
    CHECK(lists(LAYER_HAS, feature) || lists(LAYER_LACKS, feature));
    return lists(LAYER_HAS, feature);
}

bool layer_uses(const char *file)
{
    return lists(LAYER_FILES, file);
}

const char *layer_name(void)
{
    return LAYER_NAME;
}

static _Noreturn void skip_for(const char *verb, const char *word)
{
    char why[96];
    (void)snprintf(why, sizeof why, "the layer %s %s", verb, word);
    test_skip(why);
}

void skip_unless_layer_has(const char *feature)
{
    if (!layer_has(feature))
        skip_for("lacks", feature);
}

void skip_if_layer_has(const char *feature)
{
    if (layer_has(feature))
        skip_for("has", feature);
}

void skip_unless_layer_uses(const char *file)
{
    if (!layer_uses(file))
        skip_for("lacks", file);
}
