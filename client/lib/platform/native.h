/*
 * native.h - the system's socket headers, and what lookup.c needs from posix/ or windows/.
 *
 * Only files under this folder include this header.
 */
#ifndef CRIER_PLATFORM_NATIVE_H
#define CRIER_PLATFORM_NATIVE_H

#include "client/lib/platform/socket.h"

#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>

#include <afunix.h>
#else
#include <netdb.h>
#include <sys/socket.h>
#include <sys/un.h>
#endif

/*
 * Open two datagram sockets that are connected to each other. After a failure the reason is in
 * ends[0], and the caller closes both.
 */
bool crier_socket_open_pair(struct crier_socket ends[2]);

/* Set the socket's `problem` from an errno value or a Winsock code. Returns -1. */
int crier_socket_fail(struct crier_socket *socket, int error);

/* The same for a result of getaddrinfo(). `error` is the errno that the call left behind. */
int crier_socket_fail_lookup(struct crier_socket *socket, int status, int error);

/* Embed this in the work that a thread is to do. */
struct crier_job {
    void (*run)(struct crier_job *job);
};

/* Run the job on a thread that nobody joins, and that takes no signal. Returns NULL or the reason.
 */
const char *crier_thread_start(struct crier_job *job);

#endif
