/* Where the name of a listener lives. The build picks linux/listener_name.c or unix/listener_name.c.
 */
#ifndef FABOSD_UNIX_CHANNEL_H
#define FABOSD_UNIX_CHANNEL_H

#include <fabosd.h>

#include <sys/socket.h>
#include <sys/un.h>

struct fabosd__channel_address {
    struct sockaddr_un local;
    socklen_t size;
};

struct fabosd_listener {
    int fd;
    int lock_fd; /* this and `creator` are for names in the file system */
    pid_t creator;
    struct fabosd__channel_address address;
    char name[FABOSD_CHANNEL_NAME_MAX + 1];
};

/* -EACCES if another user is at the other end of a connected socket. */
int fabosd__channel_check_user(int fd);

/* `name` has been checked. */
struct fabosd__channel_address fabosd__channel_address(const char *name);

/* Makes `listener->address` ready for bind(2), or fails with -EADDRINUSE; and undoes that. */
int fabosd__channel_claim(struct fabosd_listener *listener);
void fabosd__channel_release(struct fabosd_listener *listener);

#endif
