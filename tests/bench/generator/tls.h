/*
 * tls.h - the client's side of TLS, beneath any dialect. The server's certificate is not checked.
 */
#ifndef CRIER_BENCH_TLS_H
#define CRIER_BENCH_TLS_H

#include "proto/span.h"

#include <openssl/types.h>
#include <sys/types.h>

enum {
    TLS_MAX_GROWTH = 16 << 10 /* tls_unwrap() may finish a record that an earlier read began. */
};

/* Shake hands on a blocking socket that has just connected, and make the socket non-blocking. */
SSL *tls_connect(int fd);

/* This acts like send() on a non-blocking socket. */
ssize_t tls_send(SSL *tls, struct span bytes);

/* Decrypt what was read from the socket, in place, and return the size of the result. */
size_t tls_unwrap(SSL *tls, uint8_t *bytes, size_t size);

#endif
