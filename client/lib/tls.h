/*
 * tls.h - the client's side of TLS, on a socket that never blocks. A zeroed one is closed.
 */
#ifndef CRIER_LIB_TLS_H
#define CRIER_LIB_TLS_H

#include "client/lib/fault.h"
#include "client/lib/system.h"

#include <openssl/types.h>

struct crier_tls {
    SSL_CTX *context;
    struct bio_method_st *transport;
    SSL *connection; /* NULL between connections. */
    int socket;
    int socket_error; /* The errno value of the last failure. */
    bool ended;       /* The socket has been read to its end. */
};

/* Load the authorities in `ca_file`, or the system's. That takes longer than a frame. */
int crier_tls_open(struct crier_tls *tls, const char *ca_file);
void crier_tls_close(struct crier_tls *tls);

/* Begin a connection, whose certificate must be made out to `host`. */
int crier_tls_start(struct crier_tls *tls, int socket, const char *host, bool host_is_name,
                    struct crier_fault *fault);
void crier_tls_stop(struct crier_tls *tls);

/* 1 when it is done, 0 until then, or a negative code. */
int crier_tls_handshake(struct crier_tls *tls, struct crier_fault *fault);
bool crier_tls_wants_to_write(const struct crier_tls *tls);

/*
 * A count of bytes, 0 if the socket is not ready, or a negative code. After a write of 0, the
 * next one must begin with the same bytes.
 */
ssize_t crier_tls_read(struct crier_tls *tls, void *out, size_t capacity,
                       struct crier_fault *fault);
ssize_t crier_tls_write(struct crier_tls *tls, struct iovec bytes, struct crier_fault *fault);

#endif
