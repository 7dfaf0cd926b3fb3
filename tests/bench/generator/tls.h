/*
 * tls.h - the client's side of TLS, beneath any dialect. The server's certificate is not checked.
 */
#ifndef CRIER_BENCH_TLS_H
#define CRIER_BENCH_TLS_H

#include "proto/span.h"

#include <openssl/types.h>
#include <sys/types.h>

/* Shake hands on a blocking socket that has just connected, and make the socket non-blocking. */
SSL *tls_connect(int fd);

/* These act like send() and recv() on a non-blocking socket. */
ssize_t tls_send(SSL *tls, struct span bytes);
ssize_t tls_receive(SSL *tls, uint8_t *space, size_t size);

#endif
