/*
 * connection.h - a client's socket: the core's transport, over plain events and our own reads.
 *
 * A bufferevent would read 4 KiB at a time, keep buffers for idle clients and raise SIGPIPE.
 */
#ifndef CRIER_BROKER_CONNECTION_H
#define CRIER_BROKER_CONNECTION_H

#include "broker/core/link.h"
#include "broker/net/server.h"

extern const struct transport connection_transport;

/* False if memory is short; the socket is then closed. */
bool connection_open(struct server *server, int fd, const struct peer_address *address,
                     SSL_CTX *tls);

/* Close a connection that is only waiting for its peer to close. */
void connection_abandon(struct link *link);

#endif
