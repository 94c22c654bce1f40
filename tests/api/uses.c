/* Uses every declaration that has been released. It is C99 and C++11, and stops compiling or
 * linking if one of them changes. */
#include <fabosd-ofi.h>
#include <fabosd.h>

#define HOLDS(condition) extern char holds[(condition) ? 1 : -1];

/* Declaring a variable twice is an error unless both types are the same. */
#define SAME_TYPE(tag, a, b)                                                                       \
    extern __typeof__(a) *same_##tag;                                                              \
    extern __typeof__(b) *same_##tag;

#define MEMBER(parent, name) ((struct parent *)0)->name

#define FUNCTION(name, type) __typeof__(type) *use_##name = name;
#define TYPEDEF(name, type)  SAME_TYPE(name, name, type)
#define HANDLE(name)         extern struct name *use_##name;
#define MACRO(name, value)   HOLDS((name) == (value) && sizeof(name) == sizeof(value))

#define CONSTANT(parent, name, value)                                                              \
    enum parent use_##name = name;                                                                 \
    HOLDS((name) == (value))

#define FIRST_FIELD(parent, name, type)                                                            \
    SAME_TYPE(parent##_##name, MEMBER(parent, name), type)                                         \
    HOLDS(offsetof(struct parent, name) == 0)

#define FIELD(parent, previous, name, type)                                                        \
    SAME_TYPE(parent##_##name, MEMBER(parent, name), type)                                         \
    HOLDS(offsetof(struct parent, name) > offsetof(struct parent, previous))

#include "declarations.frozen"

/* libfabric supplies this one. */
int ofi_pollfds_grow(struct ofi_pollfds *pfds, int max_index)
{
    return pfds->size > max_index ? 0 : -1;
}

int main(void)
{
    return use_fabosd_os_name() == NULL;
}
