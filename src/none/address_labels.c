/* For an OS where an address always goes by the name of its interface. */
#include "core/wire/sys.h"

int fabosd__each_address_label(fabosd__label_visit *visit, void *arg)
{
    (void)visit;
    (void)arg;
    return 0;
}
