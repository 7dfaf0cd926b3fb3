/*
 * backplane.h - several brokers that act as one, through Redis or Valkey. Needs HAVE_HIREDIS.
 */
#ifndef CRIER_BROKER_BACKPLANE_H
#define CRIER_BROKER_BACKPLANE_H

#include "broker/backplane/desc.h"
#include "broker/backplane/stats.h"

#include <openssl/types.h>

struct backplane;
struct broker;
struct event_base;

struct backplane_verdict {
    const char *setting, *problem; /* The problem is NULL if all is usable. It has no password. */
};

struct backplane_verdict backplane_check(const struct backplane_desc *desc);

/*
 * Become the broker's back end, before the broker has a client. Redis need not be there yet.
 * Runs the loop until the first attempt to reach Redis is over, for 2 seconds at most.
 * event_base_loopbreak() ends that wait. On failure, logs the cause and returns NULL.
 * `desc` has passed backplane_check(), and is copied. `tls` may be NULL unless it uses TLS.
 */
struct backplane *backplane_open(struct broker *broker, struct event_base *loop,
                                 const struct backplane_desc *desc, SSL_CTX *tls);

/* Open later connections with this context, to which the back plane takes a reference. */
void backplane_set_tls(struct backplane *backplane, SSL_CTX *tls);

struct backplane_stats backplane_stats(const struct backplane *backplane);

/*
 * Run the loop until Redis has all that was queued, for 4 seconds at most, and close. If something
 * is left, spend up to 2 more seconds on telling the other brokers of the gap. Never waits for a
 * name lookup. Call after the broker has stopped, and before it is freed. Accepts NULL.
 */
void backplane_close(struct backplane *backplane);

#endif
