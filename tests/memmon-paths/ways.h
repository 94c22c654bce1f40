/* Every way that memory goes back, and what each backend makes of it. */
#ifndef TEST_WAYS_H
#define TEST_WAYS_H

#include "support/test.h"

enum column {
    UFFD,
    HOOKS,
    MANUAL,
    COLUMNS
};

enum verdict {
    REPORTED,
    REFUSED,
    BLIND
};

struct way {
    const char *name; /* as in the manual */

    /* Returns a page's worth of writable bytes, or NULL if this system has no such way. */
    char *(*obtain)(void);

    /* Returns false if this system has no such way. */
    bool (*give_back)(char *bytes);

    enum verdict verdicts[COLUMNS];
    bool lazy; /* the bytes may stay readable */
};

extern const struct way ways[];
extern const size_t way_count;

#endif
