#ifndef MODEL_NET_IF_H
#define MODEL_NET_IF_H

#include_next <net/if.h>

#include <stdint.h>

#define AF_LINK 18

struct if_data {
    uint64_t ifi_baudrate;
};

#endif
