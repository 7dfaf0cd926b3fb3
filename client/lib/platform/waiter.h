/*
 * waiter.h - one object to wait on, while the sockets behind it come and go.
 *
 * A waiter watches one socket at a time.
 */
#ifndef CRIER_PLATFORM_WAITER_H
#define CRIER_PLATFORM_WAITER_H

#include "client/lib/platform/socket.h"

/* A zeroed waiter is closed. An open one must not be moved. */
struct crier_waiter {
    bool is_open;
    intptr_t handle;
#ifdef _WIN32
    struct crier_socket *watched;
    bool wants_output;
    bool is_pool_waiting;
    void *pool_wait;
    int64_t arrival_us; /* A thread of the pool sets this. */
#endif
};

/* Call this before any socket is used. Returns false if the system has no descriptor to spare. */
bool crier_waiter_open(struct crier_waiter *waiter);
void crier_waiter_close(struct crier_waiter *waiter);

/* Watch the socket for input. After a failure the reason is in the socket's `problem`. */
bool crier_waiter_add(struct crier_waiter *waiter, struct crier_socket *socket);

/* Say whether space for output in that socket ends a wait too. */
void crier_waiter_watch_output(struct crier_waiter *waiter, struct crier_socket *socket,
                               bool wanted);

/* Accepts a socket that is closed or not watched. A forked process shares the effect. */
void crier_waiter_remove(struct crier_waiter *waiter, const struct crier_socket *socket);

/*
 * Call this after reading from the socket. Only Windows needs it, to see what is left and to set
 * the socket's `arrival`.
 */
#ifdef _WIN32
void crier_waiter_refresh(struct crier_waiter *waiter);
#else
#define crier_waiter_refresh(waiter) ((void)(waiter))
#endif

/* Block until a socket is ready or the time has passed. Returns false if a signal came first. */
bool crier_waiter_wait(struct crier_waiter *waiter, double seconds);

/* Returns crier_fd(), which is readable (on Windows, set) when a socket is ready. */
int crier_waiter_descriptor(const struct crier_waiter *waiter);

#endif
