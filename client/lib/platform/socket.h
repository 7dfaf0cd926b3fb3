/*
 * socket.h - stream sockets that never block and never raise a signal.
 *
 * A call that fails returns false or -1, and leaves the reason in the socket's `problem`.
 */
#ifndef CRIER_PLATFORM_SOCKET_H
#define CRIER_PLATFORM_SOCKET_H

#include "proto/span.h"

#define CRIER_END_OF_STREAM "the broker closed the connection"

enum {
    CRIER_MAX_WRITE_SPANS = 16
};

/* An address that a socket can connect to. Only this folder looks inside. */
struct crier_endpoint {
    uint8_t address[128];
    uint32_t size;
};

/* A zeroed socket is closed. */
struct crier_socket {
    bool is_open;
    intptr_t handle;
    const char *problem;
    /*
     * While `wants_arrival` is set, a read that gives bytes sets `arrival` to when they reached
     * this machine, by crier_system_now(), or to 0 if that is unknown. Linux tells of the last of
     * them, for TCP only. On Windows, crier_waiter_refresh() tells of the first.
     */
    bool wants_arrival;
    double arrival;
};

/* Begin to connect a closed socket. */
bool crier_socket_connect(struct crier_socket *socket, const struct crier_endpoint *endpoint);

/* Returns 1 once the socket is connected, 0 until then, or -1. */
int crier_socket_check_connected(struct crier_socket *socket);

/*
 * Both return a count of bytes, 0 if the socket is not ready, or -1. The end of the stream is a
 * failure too. One call moves less than 2 GiB.
 */
int crier_socket_read(struct crier_socket *socket, void *out, size_t capacity);
int crier_socket_write(struct crier_socket *socket, const struct span *spans, size_t count);

/* Close this process's handle. If a forked process shares the connection, it stays open there. */
void crier_socket_close(struct crier_socket *socket);

#endif
