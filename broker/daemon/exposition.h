/*
 * exposition.h - the broker's stats in Prometheus's text format.
 */
#ifndef CRIER_DAEMON_EXPOSITION_H
#define CRIER_DAEMON_EXPOSITION_H

#include "broker/backplane/backplane.h"
#include "broker/core/broker.h"

#include <event2/buffer.h>

#define EXPOSITION_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* `backplane` may be NULL. */
void exposition_write(struct evbuffer *out, const struct broker *broker,
                      const struct backplane *backplane, bool has_discarded_sessions);

#endif
