/*
 * server.h - the broker's core on a libevent loop: its clock, its timer and its sockets.
 *
 * The core only queues output. server_run() has it written after each pass of the loop, so that a
 * receiver gets one write however many senders were read; any callback on the loop may use the
 * core.
 */
#ifndef CRIER_BROKER_SERVER_H
#define CRIER_BROKER_SERVER_H

#include "broker/core/figures.h"
#include "broker/core/limits.h"
#include "broker/core/log.h"
#include "broker/core/users.h"

#include <event2/event.h>
#include <openssl/types.h>

struct server;

/* A server with a loop and a broker of its own and no listener, or NULL with errno set. */
struct server *server_new(const struct limits *limits, struct logger *logger);

/* Accepts NULL. Free what else is on its loop first. */
void server_free(struct server *server);

struct event_base *server_loop(struct server *server);
struct broker *server_broker(struct server *server);

/*
 * Serve an accepted, non-blocking socket, through TLS unless `tls` is NULL. Sets its TCP options,
 * and closes it on failure. The context may be freed afterwards. The process must ignore SIGPIPE.
 */
void server_adopt(struct server *server, int fd, const struct sockaddr *peer, SSL_CTX *tls);

/* Returns after server_stop(), once clients have had their last frames. False if the loop fails. */
bool server_run(struct server *server);

/* Tell every client that the broker is stopping. Stop accepting first. Safe to repeat. */
void server_stop(struct server *server);

#endif
