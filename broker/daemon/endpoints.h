/*
 * endpoints.h - addresses, resolved and then bound.
 *
 * They are resolved once, so that what was found to be loopback is what gets bound.
 */
#ifndef CRIER_DAEMON_ENDPOINTS_H
#define CRIER_DAEMON_ENDPOINTS_H

#include "broker/daemon/problem.h"
#include "proto/address.h"

#include <netinet/in.h>
#include <sys/stat.h>
#include <sys/un.h>

enum {
    MAX_ENDPOINTS = 64
};

struct endpoint {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
    } address;
    socklen_t address_size;
    char name[128]; /* As a client would give it. Once bound, it has the real port. */
    bool tls;
    bool shares_port; /* A further address of the same name as the endpoint before. */
    bool optional;    /* One of a name's IPv6 addresses, which can do without it. */
    int fd;           /* Listening and non-blocking; or -1. */
    struct stat file; /* Of the Unix socket that we made. */
};

/* Zeroed, it is empty. */
struct endpoints {
    size_t count;
    struct endpoint at[MAX_ENDPOINTS];
};

/* Add every address that this one stands for. Blocks to look up a name. */
bool endpoints_resolve(struct endpoints *endpoints, const struct crier_address *address,
                       struct problem *problem);

/* Listen on all of them, but for optional ones on a machine without IPv6. */
bool endpoints_open(struct endpoints *endpoints, struct problem *problem);

/* Close those that are open, and remove their Unix sockets. Safe to repeat. */
void endpoints_close(struct endpoints *endpoints);

/* Whether only this machine can reach it. */
bool endpoint_is_local(const struct endpoint *endpoint);

#endif
