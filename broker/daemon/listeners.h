/*
 * listeners.h - accept connections, and hand them to the server.
 */
#ifndef CRIER_DAEMON_LISTENERS_H
#define CRIER_DAEMON_LISTENERS_H

#include "broker/daemon/endpoints.h"
#include "broker/net/server.h"

struct listeners;

/*
 * Accept on those endpoints that are open, which must stay so until the listeners are freed.
 * `*tls` is read for each connection, so it may be replaced. NULL if memory is short.
 */
struct listeners *listeners_new(const struct endpoints *endpoints, struct server *server,
                                SSL_CTX *const *tls, struct logger *logger);

/* Accepts NULL. */
void listeners_free(struct listeners *listeners);

#endif
