/*
 * tls.c - reading and writing a non-blocking socket through TLS.
 */
#include "broker/net/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum {
    RECORD_SIZE = SSL3_RT_MAX_PLAIN_LENGTH
};

struct tls {
    SSL *ssl;
    bool begun;
    char ended[TLS_REASON_SIZE]; /* Why; empty until then. */
};

struct tls *tls_new(SSL_CTX *context, int fd)
{
    struct tls *tls = calloc(1, sizeof(*tls));
    if (tls == NULL)
        return NULL;
    tls->ssl = SSL_new(context);
    if (tls->ssl == NULL || SSL_set_fd(tls->ssl, fd) != 1) {
        tls_free(tls);
        return NULL;
    }
    SSL_set_options(tls->ssl, SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION);
    SSL_set_mode(tls->ssl, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                               SSL_MODE_RELEASE_BUFFERS);
    SSL_set_read_ahead(tls->ssl, 1);
    SSL_set_accept_state(tls->ssl);
    return tls;
}

void tls_free(struct tls *tls)
{
    if (tls != NULL)
        SSL_free(tls->ssl);
    free(tls);
}

/* A handshake begins 16 03. A plain HELLO of 22 bytes begins 16 too, but then 94. */
static bool begins_as_tls(int fd)
{
    uint8_t first[2] = {SSL3_RT_HANDSHAKE, SSL3_VERSION_MAJOR};
    recv(fd, first, sizeof(first), MSG_PEEK);
    return first[0] == SSL3_RT_HANDSHAKE && first[1] == SSL3_VERSION_MAJOR;
}

static void note_end(struct tls *tls, int error)
{
    const char *reason = ERR_reason_error_string(ERR_peek_last_error());
    if (error == SSL_ERROR_SSL)
        snprintf(tls->ended, sizeof(tls->ended), "TLS: %s", reason != NULL ? reason : "failed");
    else
        snprintf(tls->ended, sizeof(tls->ended), "%s",
                 error == SSL_ERROR_SYSCALL && errno != 0 ? strerror(errno)
                                                          : "it closed the connection");
    ERR_clear_error();
}

struct tls_read tls_read(struct tls *tls, struct iovec room)
{
    struct tls_read result = {.not_tls = !tls->begun && !begins_as_tls(SSL_get_fd(tls->ssl))};
    tls->begun = true;

    ERR_clear_error();
    while (!result.not_tls && tls->ended[0] == '\0' && result.size < room.iov_len) {
        size_t size, wanted = room.iov_len - result.size;
        if (SSL_read_ex(tls->ssl, (char *)room.iov_base + result.size, wanted, &size) == 1) {
            result.size += size;
            if (size < RECORD_SIZE && !SSL_has_pending(tls->ssl))
                break; /* Another read would most likely only learn EAGAIN. */
            continue;
        }
        int error = SSL_get_error(tls->ssl, 0);
        result.wants_write = error == SSL_ERROR_WANT_WRITE;
        if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE)
            break;
        note_end(tls, error);
    }
    result.ended = tls->ended[0] != '\0' ? tls->ended : NULL;
    result.again = result.ended != NULL || result.wants_write ||
                   (result.size == room.iov_len && SSL_has_pending(tls->ssl));
    return result;
}

/* Copy up to a record's worth of the vectors, from `skip` bytes into them. */
static size_t gather(uint8_t *record, const struct iovec *vectors, size_t count, size_t skip)
{
    size_t size = 0;
    for (size_t i = 0; i < count && size < RECORD_SIZE; i++, skip = 0) {
        size_t part = vectors[i].iov_len - skip;
        if (part > RECORD_SIZE - size)
            part = RECORD_SIZE - size;
        memcpy(record + size, (const char *)vectors[i].iov_base + skip, part);
        size += part;
    }
    return size;
}

size_t tls_write(struct tls *tls, const struct iovec *vectors, size_t count, bool *failed)
{
    size_t total = 0, skip = 0;
    *failed = !SSL_is_init_finished(tls->ssl); /* Such as a time-out's ERROR, in mid-handshake. */

    ERR_clear_error();
    while (count > 0 && !*failed) {
        uint8_t record[RECORD_SIZE];
        size_t written;
        if (SSL_write_ex(tls->ssl, record, gather(record, vectors, count, skip), &written) != 1) {
            *failed = SSL_get_error(tls->ssl, 0) != SSL_ERROR_WANT_WRITE;
            break;
        }
        total += written;
        for (skip += written; count > 0 && skip >= vectors->iov_len; vectors++, count--)
            skip -= vectors->iov_len;
    }
    return total;
}

void tls_say_goodbye(struct tls *tls)
{
    SSL_shutdown(tls->ssl);
    ERR_clear_error();
}
