/*
 * posix.h - as much of POSIX as the tests and their helpers use, on top of Windows.
 *
 * Every file of a test program includes this first, so the tests run unchanged. The libraries under
 * test never see it. A descriptor here is a socket, or the event that crier_fd() returns.
 */
#ifndef CRIER_TESTS_WINDOWS_POSIX_H
#define CRIER_TESTS_WINDOWS_POSIX_H
#pragma GCC system_header

#define WINSOCK_API_LINKAGE
#define _POSIX /* This gives the names of more signals. */
#define pollfd winsock_pollfd
#include <winsock2.h>
#include <ws2tcpip.h>
#undef pollfd

#include <afunix.h>
#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* The tests use these words as names. */
#undef near
#undef far

/* ---- files.c ---- */

typedef struct {
    size_t gl_pathc;
    char **gl_pathv;
} glob_t;

FILE *posix_fopen(const char *path, const char *mode);
char *mkdtemp(char *path);
const char *basename(const char *path);
char *stpcpy(char *out, const char *text);
char *strsep(char **rest, const char *separators);
char *strndup(const char *text, size_t size);
void *reallocarray(void *old, size_t count, size_t size);
ssize_t getline(char **line, size_t *capacity, FILE *file);

#define fopen posix_fopen
#define setenv(name, value, overwrites) ((overwrites) || !getenv(name) ? _putenv_s(name, value) : 0)
#define err(status, format, ...) (fprintf(stderr, format, __VA_ARGS__), exit(status))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* run-test shows the logs of a failed test's programs, so the helpers need not find them. */
#define glob(...) ((void)0)
#define globfree(found) ((void)(found))

/* ---- sockets.c ---- */

#define SOCK_CLOEXEC 0
#define EFD_CLOEXEC 0
#define MSG_NOSIGNAL 0
#define MSG_DONTWAIT (1 << 30)
#define POLLRDHUP POLLHUP
#define SHUT_WR SD_SEND
#define SHUT_RDWR SD_BOTH

struct pollfd {
    int fd;
    short events, revents;
};
typedef unsigned long nfds_t;
typedef uint64_t eventfd_t;

int poll(struct pollfd *waits, nfds_t count, int milliseconds);
int eventfd(unsigned count, int flags);
int posix_socket(int family, int type, int protocol);
int posix_setsockopt(int fd, int level, int name, const void *value, size_t size);
ssize_t posix_recv(int fd, void *out, size_t capacity, int flags);
ssize_t posix_send(int fd, const void *bytes, size_t size, int flags);

#define socket posix_socket
#define setsockopt posix_setsockopt
#define recv posix_recv
#define send posix_send
#define read(fd, out, capacity) posix_recv(fd, out, capacity, 0)
#define close closesocket
#define accept4(fd, address, size, flags) ((int)accept(fd, address, size))
#define eventfd_read(fd, out) posix_recv(fd, out, sizeof(eventfd_t), 0)
#define eventfd_write(fd, count) posix_send(fd, &(eventfd_t){count}, sizeof(eventfd_t), 0)

/* ---- Processes. spawn.c sends these signals to Linux programs, so the numbers are Linux's. ----
 */

#define SIGCONT 18
#define SIGSTOP 19

/* Without fork(), a test program runs one test, which its arguments name. */
#define fork() (abort(), -1)
#define waitpid(child, status, options) wait(status)

static inline int wait(int *status)
{
    return *status = -1;
}

#endif
