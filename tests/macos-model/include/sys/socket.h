#ifndef MACOS_MODEL_SYS_SOCKET_H
#define MACOS_MODEL_SYS_SOCKET_H

#include_next <sys/socket.h>

#undef MSG_CMSG_CLOEXEC
#undef SOCK_CLOEXEC
#undef SO_PEERCRED

int getpeereid(int fd, uid_t *user, gid_t *group);

#endif
