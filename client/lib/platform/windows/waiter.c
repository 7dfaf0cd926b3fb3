/*
 * waiter.c - the waiter on Windows, which is a manual-reset event.
 *
 * Winsock sets the event when the socket becomes ready, and only then. The library expects it to be
 * set for as long as the socket is ready, so each reset is followed by a look at the socket.
 *
 * Winsock puts no time stamp on what TCP receives. So while arrivals are wanted, the system's
 * thread pool waits for the event too, and notes when it is set.
 */
#include "client/lib/platform/waiter.h"

#include "client/lib/platform/native.h"
#include "client/lib/platform/system.h"

#include <math.h>

static HANDLE event_of(const struct crier_waiter *waiter)
{
    return (HANDLE)waiter->handle; // NOLINT(performance-no-int-to-ptr)
}

static void CALLBACK note_arrival(PTP_CALLBACK_INSTANCE instance, void *context, PTP_WAIT wait,
                                  TP_WAIT_RESULT result)
{
    (void)instance;
    (void)wait;
    (void)result;
    struct crier_waiter *waiter = context;
    InterlockedExchange64(&waiter->arrival_us, (LONG64)(crier_system_now() * 1e6));
}

/* We never call WSACleanup(), because a name lookup's thread may outlive the client. */
bool crier_waiter_open(struct crier_waiter *waiter)
{
    if (WSAStartup(MAKEWORD(2, 2), &(WSADATA){0}) != 0)
        return false;
    waiter->handle = (intptr_t)WSACreateEvent();
    waiter->is_open = event_of(waiter) != WSA_INVALID_EVENT;
    waiter->pool_wait = CreateThreadpoolWait(note_arrival, waiter, NULL);
    return waiter->is_open && waiter->pool_wait != NULL;
}

void crier_waiter_close(struct crier_waiter *waiter)
{
    if (waiter->pool_wait != NULL) {
        SetThreadpoolWait(waiter->pool_wait, NULL, NULL);
        WaitForThreadpoolWaitCallbacks(waiter->pool_wait, TRUE);
        CloseThreadpoolWait(waiter->pool_wait);
    }
    if (waiter->is_open)
        WSACloseEvent(event_of(waiter));
    *waiter = (struct crier_waiter){0};
}

static void set_event_if_ready(struct crier_waiter *waiter)
{
    fd_set input = {1, {(SOCKET)waiter->watched->handle}}, output = input, failure = input;
    if (select(0, &input, waiter->wants_output ? &output : NULL, &failure, &(struct timeval){0}))
        WSASetEvent(event_of(waiter));
}

static void reset_event(struct crier_waiter *waiter)
{
    WSAEnumNetworkEvents((SOCKET)waiter->watched->handle, event_of(waiter), &(WSANETWORKEVENTS){0});
    set_event_if_ready(waiter);
}

static bool watch_socket(struct crier_waiter *waiter, struct crier_socket *socket,
                         bool wants_output)
{
    long events = FD_READ | FD_CLOSE | (wants_output ? FD_CONNECT | FD_WRITE : 0);
    if (WSAEventSelect((SOCKET)socket->handle, event_of(waiter), events) != 0)
        return false;
    waiter->watched = socket;
    waiter->wants_output = wants_output;
    reset_event(waiter);
    return true;
}

bool crier_waiter_add(struct crier_waiter *waiter, struct crier_socket *socket)
{
    if (watch_socket(waiter, socket, false))
        return true;
    crier_socket_fail(socket, WSAGetLastError());
    return false;
}

void crier_waiter_watch_output(struct crier_waiter *waiter, struct crier_socket *socket,
                               bool wanted)
{
    watch_socket(waiter, socket, wanted);
}

void crier_waiter_remove(struct crier_waiter *waiter, const struct crier_socket *socket)
{
    if (socket != waiter->watched)
        return;
    WSAEventSelect((SOCKET)socket->handle, NULL, 0);
    WSAResetEvent(event_of(waiter));
    waiter->watched = NULL;
    waiter->is_pool_waiting = false;
}

void crier_waiter_refresh(struct crier_waiter *waiter)
{
    struct crier_socket *socket = waiter->watched;
    if (socket == NULL)
        return;
    if (WaitForSingleObject(event_of(waiter), 0) == WAIT_OBJECT_0) {
        socket->arrival = (double)InterlockedExchange64(&waiter->arrival_us, 0) / 1e6;
        waiter->is_pool_waiting = false; /* The pool waits only once each time that it is asked. */
        reset_event(waiter);
    }
    if (socket->wants_arrival && !waiter->is_pool_waiting) {
        SetThreadpoolWait(waiter->pool_wait, event_of(waiter), NULL);
        waiter->is_pool_waiting = true;
    }
}

bool crier_waiter_wait(struct crier_waiter *waiter, double seconds)
{
    WaitForSingleObject(event_of(waiter), (DWORD)fmin(ceil(seconds * 1000), INFINITE - 1));
    return true;
}

/* Even in a 64-bit process, only the low 32 bits of a handle are significant. */
int crier_waiter_descriptor(const struct crier_waiter *waiter)
{
    return (int)waiter->handle;
}
