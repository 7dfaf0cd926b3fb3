/*
 * kqueue.c - the waiter on macOS, which is a kqueue. A forked child does not inherit it.
 */
#include "client/lib/platform/waiter.h"

#include "client/lib/platform/posix/helpers.h"

#include <sys/event.h>

bool crier_waiter_open(struct crier_waiter *waiter)
{
    waiter->handle = avoid_standard_streams(kqueue());
    waiter->is_open = waiter->handle >= 0;
    return waiter->is_open;
}

void crier_waiter_close(struct crier_waiter *waiter)
{
    if (waiter->is_open)
        close((int)waiter->handle);
    waiter->is_open = false;
}

static bool change_watch(struct crier_waiter *waiter, const struct crier_socket *socket,
                         int16_t filter, uint16_t change)
{
    struct kevent event = {.ident = (uintptr_t)socket->handle, .filter = filter, .flags = change};
    return kevent((int)waiter->handle, &event, 1, NULL, 0, NULL) == 0;
}

bool crier_waiter_add(struct crier_waiter *waiter, struct crier_socket *socket)
{
    if (change_watch(waiter, socket, EVFILT_READ, EV_ADD))
        return true;
    socket->problem = strerror(errno);
    return false;
}

void crier_waiter_watch_output(struct crier_waiter *waiter, struct crier_socket *socket,
                               bool wanted)
{
    change_watch(waiter, socket, EVFILT_WRITE, wanted ? EV_ADD : EV_DELETE);
}

void crier_waiter_remove(struct crier_waiter *waiter, const struct crier_socket *socket)
{
    if (!socket->is_open)
        return;
    change_watch(waiter, socket, EVFILT_READ, EV_DELETE);
    change_watch(waiter, socket, EVFILT_WRITE, EV_DELETE);
}

/* The filters report a state, not a change, so taking an event loses nothing. */
bool crier_waiter_wait(struct crier_waiter *waiter, double seconds)
{
    struct timespec timeout = timespec_of(seconds);
    return kevent((int)waiter->handle, NULL, 0, &(struct kevent){0}, 1, &timeout) >= 0;
}

int crier_waiter_descriptor(const struct crier_waiter *waiter)
{
    return (int)waiter->handle;
}
