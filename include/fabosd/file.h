/* Descriptors and small files. Part of <fabosd.h>. */
#ifndef FABOSD_FILE_H
#define FABOSD_FILE_H

/* Makes `fd` blocking or not and keeps its other flags. The mode belongs to the open file, so dups
 * and other processes see it too. Errors: -EBADF. */
int fabosd_fd_set_blocking(int fd, bool blocking, bool *was_blocking /* or NULL */);

/* The readers below take the file "dir/name", or "name" if `dir` is NULL, and read it to its end
 * (on a pipe that can block). They fail with the errors of open(2) and read(2). */

/* Reads a text without its trailing line end (LF, CRLF, and the NUL that some sysfs files add),
 * terminates it and returns its length. -EOVERFLOW if it does not fit: a value is never cut. */
ssize_t fabosd_file_read(const char *dir /* or NULL */, const char *name, char *buf, size_t size);

/* Reads one integer: decimal (also with leading zeros) or 0x hexadecimal, with an optional sign
 * and white space around it. Errors: -EINVAL, -ERANGE, -EOVERFLOW from 128 bytes up. */
int fabosd_file_read_int(int64_t *out, const char *dir /* or NULL */, const char *name);

/* Reads a CPU set, with the forms, limit and errors of fabosd_cpuset_parse(). */
int fabosd_file_read_cpuset(struct fabosd_cpuset *out, const char *dir /* or NULL */,
                            const char *name);

/* Reads a file of unknown size, unchanged, into a new NUL-terminated buffer that the caller frees
 * with free(). Returns its length. Errors: -EFBIG for more than `limit` bytes, -ENOMEM. */
ssize_t fabosd_file_load(char **out, const char *dir /* or NULL */, const char *name, size_t limit);

#endif
