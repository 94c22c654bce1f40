/* Every number and structure that is copied from the kernel's headers, which a C library may lack
 * or have only in an old version.
 *
 * tests/abi/abi.sh reads this file and compares each copy with the original, so keep to its form:
 *   - A copy has the kernel's name, less any leading underscores, behind FABOSD__ or fabosd__.
 *     Its header is named above it.
 *   - A structure is whole, with one field a line. A field has the kernel's name, or gives that
 *     name in a comment such as "= arg.remap.from". Fields called "unused..." only fill space.
 *   - What is newer than Linux 4.18 has its first version in a comment on its first line. */
#ifndef FABOSD_LINUX_ABI_H
#define FABOSD_LINUX_ABI_H

#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

/* From 424 on, system calls have the same numbers everywhere, but for an offset on Alpha, MIPS
 * and x32. */
#ifdef SYS_pidfd_send_signal
#define FABOSD__NEW_CALL(number) ((number) + SYS_pidfd_send_signal - 424)
#else
#define FABOSD__NEW_CALL(number) (number)
#endif

/* <asm/unistd.h> */
#define FABOSD__NR_pidfd_open   FABOSD__NEW_CALL(434) /* Linux 5.3 */
#define FABOSD__NR_epoll_pwait2 FABOSD__NEW_CALL(441) /* Linux 5.11 */

/* <linux/time_types.h> */
struct fabosd__kernel_timespec { /* Linux 5.1 */
    int64_t tv_sec;
    int64_t tv_nsec;
};

/* <linux/aio_abi.h> */
#define FABOSD__IOCB_CMD_POLL 5 /* Linux 4.19 */

struct fabosd__iocb {
    uint64_t aio_data;
    uint32_t unused_key_and_flags[2];
    uint16_t aio_lio_opcode;
    int16_t aio_reqprio;
    uint32_t aio_fildes;
    uint64_t aio_buf;
    uint64_t unused_rest[4];
};

struct fabosd__io_event {
    uint64_t data;
    uint64_t obj;
    int64_t res;
    int64_t res2;
};

/* <linux/mman.h> */
#define FABOSD__MADV_POPULATE_WRITE 23 /* Linux 5.14 */
#define FABOSD__MADV_COLLAPSE       25 /* Linux 6.1 */

/* <linux/mempolicy.h> */
#define FABOSD__MPOL_PREFERRED_MANY 5 /* Linux 5.15 */

/* <linux/sockios.h> */
#define FABOSD__SIOCETHTOOL 0x8946

/* <linux/ethtool.h> */
#define FABOSD__ETHTOOL_GSET 1

struct fabosd__ethtool_cmd {
    uint32_t cmd;
    uint8_t unused_modes[8];
    uint16_t speed;
    uint8_t unused_port[14];
    uint16_t speed_hi;
    uint8_t unused_rest[14];
};

#endif
