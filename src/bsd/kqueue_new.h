/* What the poller and the notice of death share. */
#ifndef FABOSD_BSD_KQUEUE_NEW_H
#define FABOSD_BSD_KQUEUE_NEW_H

/* Returns a kqueue that is close-on-exec. */
int fabosd__new_kqueue(void);

#endif
