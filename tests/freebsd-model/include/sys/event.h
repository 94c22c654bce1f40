#ifndef MODEL_SYS_EVENT_H
#define MODEL_SYS_EVENT_H

#include <stdint.h>
#include <time.h>

#define EVFILT_READ  (-1)
#define EVFILT_WRITE (-2)
#define EVFILT_PROC  (-5)
#define EVFILT_USER  (-11)

#define EV_ADD     0x0001
#define EV_DELETE  0x0002
#define EV_ONESHOT 0x0010
#define EV_EOF     0x8000

#define NOTE_TRIGGER    0x01000000
#define NOTE_FFCOPY     0xc0000000
#define NOTE_FFLAGSMASK 0x00ffffff
#define NOTE_EXIT       0x80000000

#define KQUEUE_CLOEXEC 1

struct kevent {
    uintptr_t ident;
    short filter;
    unsigned short flags;
    unsigned fflags;
    int64_t data;
    void *udata;
    uint64_t ext[4];
};

int kqueue(void);
int kqueuex(unsigned flags);
int kevent(int fd, const struct kevent *changes, int change_count, struct kevent *events, int max,
           const struct timespec *timeout);

#endif
