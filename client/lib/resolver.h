/*
 * resolver.h - looking a name up without blocking. A zeroed resolver is closed.
 *
 * libevent does not show its descriptors, so nothing wakes a waiter when the answer comes: ask
 * again every CRIER_RESOLVER_INTERVAL.
 */
#ifndef CRIER_LIB_RESOLVER_H
#define CRIER_LIB_RESOLVER_H

#include "client/lib/fault.h"
#include "client/lib/system.h"

#define CRIER_RESOLVER_INTERVAL 0.002

enum {
    CRIER_MAX_ENDPOINTS = 16 /* Of one name. Any more are not tried. */
};

struct crier_endpoints {
    struct crier_endpoint at[CRIER_MAX_ENDPOINTS];
    size_t count;
};

struct crier_resolver {
    struct event_base *loop;
    struct evdns_base *dns;
    struct evdns_getaddrinfo_request *request; /* NULL once it is answered. */
    struct crier_endpoints *found;
    int error; /* An EVUTIL_EAI code. */
};

/* `descriptor` is any open one. */
int crier_resolver_open(struct crier_resolver *resolver, int descriptor);
void crier_resolver_close(struct crier_resolver *resolver);

/* `out` is filled by the time that crier_resolver_advance() returns 1. */
void crier_resolver_start(struct crier_resolver *resolver, struct crier_endpoints *out,
                          const struct crier_address *address);

/* 1 when the name is found, 0 until then, or a negative code. */
int crier_resolver_advance(struct crier_resolver *resolver, struct crier_fault *fault);

/* Abandon the lookup, if there is one. */
void crier_resolver_stop(struct crier_resolver *resolver);

#endif
