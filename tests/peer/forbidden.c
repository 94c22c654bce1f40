/* The probe names what forbids a copy. */
#include "peer/linux.h"
#include "support/machine.h"

#include <grp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static int64_t pretended_scope = -1;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker's names */
int __real_fabosd_file_read_int(int64_t *out, const char *dir, const char *name);
int __wrap_fabosd_file_read_int(int64_t *out, const char *dir, const char *name)
{
    if (pretended_scope < 0 || strcmp(name, "ptrace_scope") != 0)
        return __real_fabosd_file_read_int(out, dir, name);
    *out = pretended_scope;
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

static void check_refusal(const struct fabosd_peer *peer, int error, const char *words)
{
    struct fabosd_error err;
    CHECK_EQ(fabosd_peer_probe(peer, &err), -error);
    CHECK_STR(strstr(err.message, words) != NULL ? words : err.message, words);
}

TEST(seccomp_is_named_also_if_it_forbids_only_writing)
{
    static char byte;
    const struct subject subject = copy_subject_start(NULL);
    refuse_call(SYS_process_vm_writev, EPERM);
    CHECK_OK(fabosd_peer_read(subject.peer, &byte, (uintptr_t)&byte, 1));
    CHECK_EQ(fabosd_peer_write(subject.peer, &byte, (uintptr_t)&byte, 1), -EPERM);
    check_refusal(subject.peer, EPERM, "a seccomp filter, such as");
    refuse_call(SYS_process_vm_readv, ENOSYS);
    check_refusal(subject.peer, ENOSYS, "or a seccomp filter hides");
    subject_finish(&subject);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the hook's signature */
static int deny(pid_t *pid, size_t *size)
{
    (void)pid;
    (void)size;
    return EPERM;
}

TEST(each_pretended_yama_scope_is_named)
{
    static const char *const words[] = {"security module", "PR_SET_PTRACER", "ptrace_scope is 2",
                                        "ptrace_scope is 3"};
    const struct subject subject = copy_subject_start(NULL);
    before_transfer = deny;
    for (size_t i = 0; i < COUNT(words); i++) {
        pretended_scope = (int64_t)i;
        check_refusal(subject.peer, EPERM, words[i]);
    }
    subject_finish(&subject);
}

static void drop_root(void)
{
    if (getuid() == 0 && (setgroups(0, NULL) != 0 || setgid(65534) != 0 || setuid(65534) != 0))
        test_skip("cannot become another user");
    CHECK_OK(prctl(PR_SET_DUMPABLE, 1L));
}

static void probe_as_another_user(void *pid)
{
    struct fabosd_peer *peer = NULL;
    drop_root();
    CHECK_OK(fabosd_peer_open(&peer, *(pid_t *)pid));
    check_refusal(peer, EPERM, "another user");
}

TEST(another_users_process_can_be_watched_but_not_copied)
{
    if (getuid() != 0)
        test_skip("needs root, to be two users");
    struct subject subject = copy_subject_start(NULL);
    child_finish(child_start(probe_as_another_user, &subject.pid));
    subject_finish(&subject);
}

static void stop_dumps(void)
{
    CHECK_OK(prctl(PR_SET_DUMPABLE, 0L));
}

/* Yama, where it is on, keeps a child from its parent. */
static void probe_parent(void *arg)
{
    struct fabosd_peer *parent = NULL;
    int64_t scope = 0;
    (void)arg;
    (void)fabosd_file_read_int(&scope, "/proc/sys/kernel/yama", "ptrace_scope");
    CHECK_OK(fabosd_peer_open(&parent, getppid()));
    if (scope > 0)
        check_refusal(parent, EPERM, "Yama");
    else
        CHECK_OK(fabosd_peer_probe(parent, NULL));
}

static void probe_relatives(void *arg)
{
    drop_root();
    const struct subject subject = subject_start(stop_dumps);
    check_refusal(subject.peer, EPERM, "not dumpable");
    subject_finish(&subject);
    child_finish(child_start(probe_parent, arg));
}

TEST(within_one_user_only_dumpability_and_yama_forbid)
{
    const struct subject subject = copy_subject_start(NULL);
    subject_finish(&subject);
    child_finish(child_start(probe_relatives, NULL));
}
