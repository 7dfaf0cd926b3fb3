/*
 * system.h - sockets, waiting and the clock: what a port to another system writes again.
 *
 * Nothing here blocks but crier_waiter_wait(), and nothing raises SIGPIPE. A failure is returned
 * as a negative errno value.
 */
#ifndef CRIER_LIB_SYSTEM_H
#define CRIER_LIB_SYSTEM_H

#include "proto/address.h"

#include <sys/socket.h>
#include <sys/uio.h>

/* Seconds on a clock that nobody can set. */
double crier_now(void);

/* The same clock, cheaper, and behind by up to a tick. */
#define CRIER_COARSE_TICK 0.01
double crier_now_coarse(void);

/* Differs from client to client; not a secret. */
uint64_t crier_random_seed(void);

/* Somewhere that a socket can connect to. */
struct crier_endpoint {
    struct sockaddr_storage address;
    socklen_t size;
};

/* False if the host is a name, which has to be looked up. */
bool crier_endpoint_from_literal(struct crier_endpoint *out, const struct crier_address *address);

/* Returns a socket that has begun to connect. */
int crier_socket_connect(const struct crier_endpoint *endpoint);

/* 0 once it is connected; -EAGAIN until then. */
int crier_socket_connected(int socket);

/* Both return a count of bytes, or -EAGAIN. A read of 0 is the end of the stream. */
ssize_t crier_socket_read(int socket, void *out, size_t capacity);
ssize_t crier_socket_write(int socket, const struct iovec *vectors, size_t count);

/* Whether `count` more descriptors, at most 8, could be opened beside `any`. */
bool crier_descriptors_are_spare(int any, size_t count);

/* Accepts a negative descriptor. */
void crier_descriptor_close(int descriptor);

/* A waiter is a descriptor that is readable whenever the socket that it watches is ready. */
int crier_waiter_open(void);
int crier_waiter_add(int waiter, int socket);
void crier_waiter_watch_output(int waiter, int socket, bool wanted);
void crier_waiter_remove(int waiter, int socket);

/* False if a signal cut the wait short. */
bool crier_waiter_wait(int waiter, double seconds);

#endif
