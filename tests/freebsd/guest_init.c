/* The first process of the FreeBSD guest of scripts/matrix. It sets the machine up, runs the script
 * /run-tests, and turns the machine off. It is a program, so that the
 * guest needs none of the system's start-up scripts or administration tools. */
#include <sys/param.h>

#include <err.h>
#include <fcntl.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/in_var.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

static void must(int rc, const char *what)
{
    if (rc < 0)
        err(EXIT_FAILURE, "%s", what);
}

/* The kernel has mounted /dev. */
static void open_console(void)
{
    must(setsid(), "setsid");
    must(open("/dev/null", O_RDONLY), "/dev/null");
    must(open("/dev/console", O_WRONLY), "/dev/console");
    must(dup(STDOUT_FILENO), "dup");
    /* While this is open, the kernel's log does not break into the results. A panic still shows. */
    must(open("/dev/klog", O_RDONLY | O_CLOEXEC), "/dev/klog");
}

static void mount_tmp(void)
{
    char words[][8] = {"fstype", "tmpfs", "fspath", "/tmp", "mode", "1777"};
    struct iovec options[nitems(words)];
    for (size_t i = 0; i < nitems(words); i++)
        options[i] = (struct iovec){words[i], strlen(words[i]) + 1};
    must(nmount(options, nitems(options), 0), "mounting /tmp");
}

static struct sockaddr_in address_of(in_addr_t address)
{
    return (struct sockaddr_in){
        .sin_len = sizeof(struct sockaddr_in), .sin_family = AF_INET, .sin_addr = {htonl(address)}};
}

/* The first address brings the interface up, and the kernel then adds ::1. */
static void start_loopback(void)
{
    struct in_aliasreq request = {.ifra_name = "lo0",
                                  .ifra_addr = address_of(INADDR_LOOPBACK),
                                  .ifra_mask = address_of(IN_CLASSA_NET)};
    const int fd = socket(AF_INET, SOCK_DGRAM, 0);
    must(fd, "socket");
    must(ioctl(fd, SIOCAIFADDR, &request), "configuring lo0");
    must(close(fd), "close");
}

/* The first process has a higher limit than the kernel lets any ask for, so a test that lowered it
 * could not restore it. Setting it once brings it down to what a login has. */
static void settle_descriptor_limit(void)
{
    struct rlimit limit;
    must(getrlimit(RLIMIT_NOFILE, &limit), "getrlimit");
    must(setrlimit(RLIMIT_NOFILE, &limit), "setrlimit");
}

static void run_tests(void)
{
    const pid_t runner = fork();
    must(runner, "fork");
    if (runner == 0)
        must(execl("/bin/sh", "sh", "/run-tests", (char *)NULL), "/bin/sh");
    must(waitpid(runner, NULL, 0), "waitpid");
}

int main(void)
{
    open_console();
    mount_tmp();
    start_loopback();
    settle_descriptor_limit();
    run_tests();
    (void)tcdrain(STDOUT_FILENO);
    return reboot(RB_POWEROFF | RB_NOSYNC);
}
