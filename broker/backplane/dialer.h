/*
 * dialer.h - reaching the server that a URL names: its addresses, TLS, and logging in.
 */
#ifndef CRIER_BACKPLANE_DIALER_H
#define CRIER_BACKPLANE_DIALER_H

#include "broker/backplane/lookup.h"
#include "broker/backplane/redis.h"
#include "broker/backplane/url.h"

enum {
    CAUSE_SIZE = 512
};

/* The owner sets the first four members, and zeroes the rest. */
struct dialer {
    const struct redis_url *url;
    SSL_CTX *tls;       /* This is used if the URL asks for TLS. */
    struct event *wake; /* See struct redis. */

    /* `problem` is NULL if there is an address to connect to. */
    void (*resolved)(struct dialer *dialer, const char *problem);

    struct lookup *lookup;      /* This is NULL unless a lookup is under way. */
    struct addrinfo *addresses; /* The answer of the last lookup that succeeded. */
    struct addrinfo *address;   /* The one of those that is being tried or used. */
};

/* Look the host up. `resolved` is called once, which for a numeric host is before this returns. */
void dialer_resolve(struct dialer *dialer);
void dialer_cancel(struct dialer *dialer); /* This abandons a lookup, if one is under way. */
void dialer_free(struct dialer *dialer);

/* Connect to the current address, and log in. Returns the number of replies that are due. */
size_t dialer_connect(const struct dialer *dialer, struct redis *redis);

/*
 * After `redis` has failed, move on to the next address. Returns false if there is none, or if the
 * server has answered, since trying another address would then only hide the reason.
 */
bool dialer_try_next(struct dialer *dialer, const struct redis *redis);

/* Put a server's error into words. While logging in, what it quotes is left out. */
void dialer_describe_error(char out[CAUSE_SIZE], const struct dialer *dialer, const char *error,
                           bool is_logging_in);

#endif
