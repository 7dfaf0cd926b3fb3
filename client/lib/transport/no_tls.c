/*
 * no_tls.c - TLS in a build without OpenSSL.
 *
 * crier_tls_new() always fails, so the functions of a connection are never called.
 */
#include "client/lib/transport/tls.h"

int crier_tls_new(struct crier_tls **out, const char *ca_file)
{
    (void)out, (void)ca_file;
    return CRIER_ETLS;
}

void crier_tls_free(struct crier_tls *tls)
{
    (void)tls;
}

const char *crier_tls_check_ca_file(const char *path)
{
    (void)path;
    return crier_strerror(CRIER_ETLS);
}

bool crier_tls_start(struct crier_tls *tls, struct crier_socket *socket, const char *host,
                     bool host_is_name)
{
    (void)tls, (void)socket, (void)host, (void)host_is_name;
    return false;
}

void crier_tls_stop(struct crier_tls *tls)
{
    (void)tls;
}

enum crier_handshake crier_tls_continue_handshake(struct crier_tls *tls, struct crier_fault *fault)
{
    (void)tls, (void)fault;
    return CRIER_HANDSHAKE_FAILED;
}

int crier_tls_read(struct crier_tls *tls, void *out, size_t capacity, struct crier_fault *fault)
{
    (void)tls, (void)out, (void)capacity, (void)fault;
    return CRIER_ETLS;
}

int crier_tls_write(struct crier_tls *tls, struct span bytes, struct crier_fault *fault)
{
    (void)tls, (void)bytes, (void)fault;
    return CRIER_ETLS;
}
