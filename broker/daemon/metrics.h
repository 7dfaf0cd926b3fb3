/*
 * metrics.h - /metrics and the health checks, over HTTP.
 */
#ifndef CRIER_DAEMON_METRICS_H
#define CRIER_DAEMON_METRICS_H

#include "broker/daemon/endpoints.h"
#include "broker/net/server.h"

struct backplane;
struct metrics;

/* Serve the open endpoints, which must stay open. `backplane` may be NULL. NULL if out of memory.
 */
struct metrics *metrics_new(const struct endpoints *endpoints, struct server *server,
                            const struct backplane *backplane, bool has_discarded_sessions);

/* Accepts NULL. The loop must not run again afterwards. */
void metrics_free(struct metrics *metrics);

#endif
