/*
 * system.c - sockets, waiting and the clock, on Linux.
 *
 * The waiter is an epoll instance, so a program's own loop keeps one descriptor while the sockets
 * behind it come and go.
 */
#include "client/lib/system.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

static ssize_t or_errno(ssize_t result)
{
    return result < 0 ? -errno : result;
}

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double crier_now(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

double crier_now_coarse(void)
{
    return seconds_on(CLOCK_MONOTONIC_COARSE);
}

uint64_t crier_random_seed(void)
{
    uint64_t seed;
    return getrandom(&seed, sizeof(seed), GRND_NONBLOCK) > 0 ? seed : (uint64_t)getpid();
}

bool crier_endpoint_from_literal(struct crier_endpoint *out, const struct crier_address *address)
{
    if (address->transport == CRIER_TRANSPORT_UNIX) {
        struct sockaddr_un path = {.sun_family = AF_UNIX};
        span_copy(path.sun_path, span_of(address->host));
        out->size = sizeof(path);
        memcpy(&out->address, &path, out->size);
        return true;
    }
    char port[sizeof("65535")];
    snprintf(port, sizeof(port), "%u", address->port);
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM}, *found;
    if (getaddrinfo(address->host, port, &hints, &found) != 0)
        return false;
    out->size = found->ai_addrlen;
    memcpy(&out->address, found->ai_addr, out->size);
    freeaddrinfo(found);
    return true;
}

int crier_socket_connect(const struct crier_endpoint *endpoint)
{
    int family = endpoint->address.ss_family;
    int fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -errno;
    if (family != AF_UNIX)
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (connect(fd, (const struct sockaddr *)&endpoint->address, endpoint->size) == 0 ||
        errno == EINPROGRESS)
        return fd;
    int error = errno;
    close(fd);
    return -error;
}

int crier_socket_connected(int socket)
{
    if (poll(&(struct pollfd){.fd = socket, .events = POLLOUT}, 1, 0) <= 0)
        return -EAGAIN;
    int error;
    if (getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof(error)}) < 0)
        return -errno;
    return -error;
}

ssize_t crier_socket_read(int socket, void *out, size_t capacity)
{
    return or_errno(recv(socket, out, capacity, 0));
}

ssize_t crier_socket_write(int socket, const struct iovec *vectors, size_t count)
{
    struct msghdr message = {.msg_iov = (struct iovec *)vectors, .msg_iovlen = count};
    return or_errno(sendmsg(socket, &message, MSG_NOSIGNAL));
}

bool crier_descriptors_are_spare(int any, size_t count)
{
    int copies[8];
    size_t made = 0;
    assert(count <= sizeof(copies) / sizeof(*copies));
    while (made < count && (copies[made] = fcntl(any, F_DUPFD_CLOEXEC, 0)) >= 0)
        made++;
    for (size_t i = 0; i < made; i++)
        close(copies[i]);
    return made == count;
}

void crier_descriptor_close(int descriptor)
{
    if (descriptor >= 0)
        close(descriptor);
}

int crier_waiter_open(void)
{
    return (int)or_errno(epoll_create1(EPOLL_CLOEXEC));
}

int crier_waiter_add(int waiter, int socket)
{
    struct epoll_event event = {.events = EPOLLIN};
    return (int)or_errno(epoll_ctl(waiter, EPOLL_CTL_ADD, socket, &event));
}

void crier_waiter_watch_output(int waiter, int socket, bool wanted)
{
    struct epoll_event event = {.events = wanted ? EPOLLIN | EPOLLOUT : EPOLLIN};
    epoll_ctl(waiter, EPOLL_CTL_MOD, socket, &event);
}

/* Closing the socket is not enough: a forked child may still have it open. */
void crier_waiter_remove(int waiter, int socket)
{
    epoll_ctl(waiter, EPOLL_CTL_DEL, socket, NULL);
}

bool crier_waiter_wait(int waiter, double seconds)
{
    /* Not epoll_wait(), which counts in milliseconds and fails after SIGSTOP and SIGCONT. */
    time_t whole = (time_t)seconds;
    struct timespec timeout = {whole, (long)((seconds - (double)whole) * 1e9)};
    return ppoll(&(struct pollfd){.fd = waiter, .events = POLLIN}, 1, &timeout, NULL) >= 0;
}
