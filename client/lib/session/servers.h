/*
 * servers.h - the brokers that a client may use, and whose turn it is.
 *
 * Each server has a back-off of its own, and the next turn goes to whichever is due first. So one
 * that is down, or denies the token, is left alone without delaying the others.
 */
#ifndef CRIER_SESSION_SERVERS_H
#define CRIER_SESSION_SERVERS_H

#include "client/lib/transport/addresses.h"
#include "client/lib/transport/fault.h"
#include "proto/address.h"

struct crier_server {
    char text[sizeof("tls://[]:65535") + CRIER_MAX_HOST]; /* The address as it was given. */
    double due;                                           /* When it may next be tried. */
    unsigned failures; /* Failed attempts since the client was last connected to any server. */
    struct crier_fault last_error;
    bool is_unreported; /* The program has not been told of that error yet. */
};

struct crier_servers {
    struct crier_server *all, *current;
    size_t count;
    uint64_t jitter;          /* The state of the random part of each delay. */
    unsigned protocol_errors; /* Connections in a row that ended in an error, and not in a cut. */
};

/* Returns 0 or CRIER_ENOMEM. */
int crier_servers_init(struct crier_servers *servers, const struct crier_addresses *addresses,
                       uint64_t seed);
void crier_servers_free(struct crier_servers *servers);

/* Returns a number from 0 up to 1, for the random part of any delay before a retry. */
double crier_servers_random(struct crier_servers *servers);

void crier_servers_on_connected(struct crier_servers *servers);

/* The connection was lost. The current server keeps its turn, since it has the session. */
void crier_servers_on_lost(struct crier_servers *servers, const struct crier_fault *fault,
                           double now);

/* The current server could not be reached, and the turn passes on. */
void crier_servers_on_failed(struct crier_servers *servers, const struct crier_fault *fault,
                             double now);

/* The client has another token, so the servers that refused the last one may be tried again. */
void crier_servers_on_new_token(struct crier_servers *servers, double now);

/* Both look at the time since the client was last connected. An expired token counts as denied. */
bool crier_servers_all_failed(const struct crier_servers *servers);
bool crier_servers_all_deny(const struct crier_servers *servers);

#endif
