/*
 * epoll.c - the waiter on Linux, which is an epoll instance.
 */
#include "client/lib/platform/waiter.h"

#include "client/lib/platform/posix/helpers.h"

#include <poll.h>
#include <sys/epoll.h>

bool crier_waiter_open(struct crier_waiter *waiter)
{
    waiter->handle = avoid_standard_streams(epoll_create1(EPOLL_CLOEXEC));
    waiter->is_open = waiter->handle >= 0;
    return waiter->is_open;
}

void crier_waiter_close(struct crier_waiter *waiter)
{
    if (waiter->is_open)
        close((int)waiter->handle);
    waiter->is_open = false;
}

static bool change_watch(struct crier_waiter *waiter, int change, const struct crier_socket *socket,
                         uint32_t events)
{
    struct epoll_event event = {.events = events};
    return epoll_ctl((int)waiter->handle, change, (int)socket->handle, &event) == 0;
}

bool crier_waiter_add(struct crier_waiter *waiter, struct crier_socket *socket)
{
    if (change_watch(waiter, EPOLL_CTL_ADD, socket, EPOLLIN))
        return true;
    socket->problem = strerror(errno);
    return false;
}

void crier_waiter_watch_output(struct crier_waiter *waiter, struct crier_socket *socket,
                               bool wanted)
{
    change_watch(waiter, EPOLL_CTL_MOD, socket, wanted ? EPOLLIN | EPOLLOUT : EPOLLIN);
}

/* Closing the socket does not end the watch while a forked child still has the socket open. */
void crier_waiter_remove(struct crier_waiter *waiter, const struct crier_socket *socket)
{
    if (socket->is_open)
        change_watch(waiter, EPOLL_CTL_DEL, socket, 0);
}

bool crier_waiter_wait(struct crier_waiter *waiter, double seconds)
{
    /* We avoid epoll_wait(), which counts in milliseconds and fails after SIGSTOP and SIGCONT. */
    struct timespec timeout = timespec_of(seconds);
    struct pollfd watched = {.fd = (int)waiter->handle, .events = POLLIN};
    return ppoll(&watched, 1, &timeout, NULL) >= 0;
}

int crier_waiter_descriptor(const struct crier_waiter *waiter)
{
    return (int)waiter->handle;
}
