#include_next <net/if.h>

#ifndef AF_LINK
#define AF_LINK 18

struct if_data {
    unsigned ifi_baudrate;
};
#endif
