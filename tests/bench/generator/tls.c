/*
 * tls.c - the client's side of TLS.
 */
#include "tests/bench/generator/tls.h"

#include "tests/bench/harness/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/ssl.h>

static SSL_CTX *new_context(void)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    if (context == NULL)
        fail("out of memory");
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_CTX_set_read_ahead(context, true);
    SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256"); /* All brokers use the same. */
    SSL_CTX_set1_groups_list(context, "X25519");
    return context;
}

SSL *tls_connect(int fd)
{
    static SSL_CTX *context;
    if (context == NULL)
        context = new_context();
    SSL *tls = SSL_new(context);
    if (tls == NULL || SSL_set_fd(tls, fd) != 1 || SSL_connect(tls) != 1)
        fail("a TLS handshake failed");
    fcntl(fd, F_SETFL, O_NONBLOCK);
    return tls;
}

static ssize_t set_errno(const SSL *tls, int result)
{
    int error = SSL_get_error(tls, result);
    errno = error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE ? EAGAIN : EPIPE;
    return -1;
}

ssize_t tls_send(SSL *tls, struct span bytes)
{
    int size = SSL_write(tls, bytes.data, (int)bytes.size);
    return size > 0 ? size : set_errno(tls, size);
}

ssize_t tls_receive(SSL *tls, uint8_t *space, size_t size)
{
    size_t taken = 0;
    int count;
    do {
        count = SSL_read(tls, space + taken, (int)(size - taken));
        taken += count > 0 ? (size_t)count : 0;
    } while (count > 0 && taken < size && SSL_has_pending(tls));
    return taken > 0 ? (ssize_t)taken : set_errno(tls, count);
}
