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
    SSL_set0_rbio(tls, BIO_new(BIO_s_mem()));
    return tls;
}

ssize_t tls_send(SSL *tls, struct span bytes)
{
    int size = SSL_write(tls, bytes.data, (int)bytes.size);
    if (size > 0)
        return size;
    errno = SSL_get_error(tls, size) == SSL_ERROR_WANT_WRITE ? EAGAIN : EPIPE;
    return -1;
}

size_t tls_unwrap(SSL *tls, uint8_t *bytes, size_t size)
{
    BIO *records = SSL_get_rbio(tls);
    if (BIO_write(records, bytes, (int)size) != (int)size)
        fail("out of memory");
    size_t kept = 0;
    while (BIO_ctrl_pending(records) > 0) {
        int count = SSL_read(tls, bytes + kept, (int)(size + TLS_MAX_GROWTH - kept));
        if (count <= 0 && SSL_get_error(tls, count) != SSL_ERROR_WANT_READ)
            fail("the broker ended or broke a TLS stream");
        kept += count > 0 ? (size_t)count : 0;
    }
    return kept;
}
