/*
 * backplane.h - several brokers that act as one, through Redis or Valkey. Needs HAVE_HIREDIS.
 */
#ifndef CRIER_BROKER_BACKPLANE_H
#define CRIER_BROKER_BACKPLANE_H

#include "broker/backplane/stats.h"

struct backplane;
struct broker;
struct event_base;

/* Returns NULL if the URL and the prefix are usable, or else the problem, without the password. */
const char *backplane_check(const char *url, const char *prefix);

/*
 * Become the broker's back end, before the broker has a client. Redis need not be there yet.
 * Runs the loop until the first attempt to reach Redis is over, for 2 seconds at most.
 * event_base_loopbreak() ends that wait. On failure, logs the cause and returns NULL.
 */
struct backplane *backplane_open(struct broker *broker, struct event_base *loop, const char *url,
                                 const char *prefix);

struct backplane_stats backplane_stats(const struct backplane *backplane);

/*
 * Run the loop until Redis has all that was queued, for 4 seconds at most, and close. If something
 * is left, spend up to 2 more seconds on telling the other brokers of the gap. Never waits for a
 * name lookup. Call after the broker has stopped, and before it is freed. Accepts NULL.
 */
void backplane_close(struct backplane *backplane);

#endif
