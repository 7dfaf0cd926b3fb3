/*
 * sockets.c - POSIX's socket calls on top of Winsock, for the test's own ends of connections.
 */
#include <stdbool.h>

#undef socket
#undef setsockopt
#undef recv
#undef send

enum {
    MAX_WAITS = 256
};

/* We start Winsock late, so a test without a socket of its own shows that libcrier starts it. */
int posix_socket(int family, int type, int protocol)
{
    WSAStartup(MAKEWORD(2, 2), &(WSADATA){0});
    return (int)socket(family, type, protocol);
}

int posix_setsockopt(int fd, int level, int name, const void *value, size_t size)
{
    DWORD milliseconds;
    if (level == SOL_SOCKET && (name == SO_RCVTIMEO || name == SO_SNDTIMEO)) {
        milliseconds = (DWORD)((const struct timeval *)value)->tv_sec * 1000;
        value = &milliseconds;
        size = sizeof(milliseconds);
    }
    return setsockopt((SOCKET)fd, level, name, value, (int)size);
}

/* The helpers use a socket either always or never with MSG_DONTWAIT. */
static SOCKET apply_flags(int fd, int flags)
{
    if (flags & MSG_DONTWAIT)
        ioctlsocket((SOCKET)fd, (long)FIONBIO, &(u_long){1});
    return (SOCKET)fd;
}

static ssize_t set_errno(int result)
{
    int error = WSAGetLastError();
    if (result < 0)
        errno = error == WSAEWOULDBLOCK || error == WSAETIMEDOUT ? EAGAIN : EPIPE;
    return result;
}

ssize_t posix_recv(int fd, void *out, size_t capacity, int flags)
{
    return set_errno(recv(apply_flags(fd, flags), out, (int)capacity, 0));
}

ssize_t posix_send(int fd, const void *bytes, size_t size, int flags)
{
    return set_errno(send(apply_flags(fd, flags), bytes, (int)size, 0));
}

/* A datagram socket that is connected to itself can wake a poll() as well. */
int eventfd(unsigned count, int flags)
{
    (void)count, (void)flags;
    struct sockaddr_in address = {.sin_family = AF_INET};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int size = sizeof(address), fd = posix_socket(AF_INET, SOCK_DGRAM, 0);
    bind((SOCKET)fd, (struct sockaddr *)&address, size);
    getsockname((SOCKET)fd, (struct sockaddr *)&address, &size);
    return connect((SOCKET)fd, (struct sockaddr *)&address, size) == 0 ? fd : -1;
}

static bool is_socket(int fd)
{
    int type, size = sizeof(type);
    return getsockopt((SOCKET)fd, SOL_SOCKET, SO_TYPE, (char *)&type, &size) == 0;
}

/* crier_fd() is waited for in the way that the manual describes. */
int poll(struct pollfd *waits, nfds_t count, int milliseconds)
{
    if (count == 1 && !is_socket(waits->fd)) {
        DWORD result = WaitForSingleObject((HANDLE)(intptr_t)waits->fd, (DWORD)milliseconds);
        waits->revents = result == WAIT_OBJECT_0 ? POLLIN : 0;
        return result == WAIT_FAILED ? -1 : result == WAIT_OBJECT_0;
    }
    WSAPOLLFD sockets[MAX_WAITS];
    for (nfds_t i = 0; i < count; i++)
        sockets[i] = (WSAPOLLFD){(SOCKET)waits[i].fd, waits[i].events & ~POLLRDHUP, 0};
    int ready = WSAPoll(sockets, count, milliseconds);
    for (nfds_t i = 0; i < count; i++)
        waits[i].revents = sockets[i].revents;
    return ready;
}
