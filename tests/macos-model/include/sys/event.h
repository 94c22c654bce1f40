/* The numbers need not be macOS's own, so FreeBSD's serve. macOS has no kqueuex(). */
#include "../../../freebsd-model/include/sys/event.h"

#ifdef MACOS_MODEL /* which is set for all but the model itself */
#undef KQUEUE_CLOEXEC
#endif
