/*
 * servers.h - the brokers that a client may use, and whose turn it is.
 *
 * Each has a back-off of its own, and the next turn goes to whichever is due first. So one that is
 * down, or denies the token, is left alone without delaying the others.
 */
#ifndef CRIER_LIB_SERVERS_H
#define CRIER_LIB_SERVERS_H

#include "client/lib/fault.h"
#include "client/lib/system.h"

enum {
    CRIER_MAX_SERVERS = 64
};

struct crier_server {
    struct crier_address address;
    char text[sizeof("tls://[]:65535") + CRIER_MAX_HOST]; /* As it was given. */
    bool has_name;                                        /* If not, `literal` is where it is. */
    struct crier_endpoint literal;
    double due;               /* When it may next be tried. */
    unsigned failures;        /* Since the client was last connected to any server. */
    struct crier_fault fault; /* The last of those. */
    bool is_news;             /* The program has yet to hear of that fault. */
};

struct crier_servers {
    struct crier_server *all, *current;
    size_t count;
    unsigned short jitter[3];
    unsigned quarrels; /* Connections in a row that ended in an error, and not in a cut. */
};

int crier_servers_parse(struct crier_servers *out, const char *list);
void crier_servers_free(struct crier_servers *servers);

/* What became of the current server. After a loss it has the first try: it has the session. */
void crier_servers_connected(struct crier_servers *servers);
void crier_servers_lost(struct crier_servers *servers, const struct crier_fault *fault);

void crier_servers_failed(struct crier_servers *servers, const struct crier_fault *fault);

/* Since the client was last connected. */
bool crier_servers_all_failed(const struct crier_servers *servers);
bool crier_servers_all_deny(const struct crier_servers *servers);

#endif
