/*
 * tls.h - reading and writing a non-blocking socket through TLS. The first read shakes hands.
 */
#ifndef CRIER_BROKER_TLS_H
#define CRIER_BROKER_TLS_H

#include <openssl/types.h>
#include <stdbool.h>
#include <sys/uio.h>

enum {
    TLS_REASON_SIZE = 120
};

struct tls;

/* With nothing set, wait until the socket is readable. */
struct tls_read {
    size_t size;
    bool again;        /* Read again without waiting. */
    bool wants_write;  /* Read again when the socket is writable. */
    bool not_tls;      /* The peer began with something else, which is left unread. */
    const char *ended; /* Why, if it has. Lasts as long as the tls. */
};

/* The server's side of a connection, or NULL. Free accepts NULL and leaves the socket open. */
struct tls *tls_new(SSL_CTX *context, int fd);
void tls_free(struct tls *tls);

struct tls_read tls_read(struct tls *tls, struct iovec room);

/* Returns how much was taken. After a short write, the next must begin with the same bytes. */
size_t tls_write(struct tls *tls, const struct iovec *vectors, size_t count, bool *failed);

void tls_say_goodbye(struct tls *tls);

#endif
