/*
 * backplane.h - several brokers that act as one, through Redis or Valkey. Needs HAVE_HIREDIS.
 */
#ifndef CRIER_BROKER_BACKPLANE_H
#define CRIER_BROKER_BACKPLANE_H

struct backplane;
struct broker;
struct event_base;

/* NULL if the URL and the prefix can be used; else what is wrong, without the password. */
const char *backplane_check(const char *url, const char *prefix);

/*
 * Become the broker's back end, before it has a client. Redis need not be there yet.
 * Runs the loop until the first attempt to reach it is over, for about a second at most.
 * On failure, logs the cause and returns NULL.
 */
struct backplane *backplane_open(struct broker *broker, struct event_base *loop, const char *url,
                                 const char *prefix);

/*
 * Run the loop until Redis has all that was queued, for about a second at most, and close.
 * Accepts NULL. After the broker has stopped, and before it is freed.
 */
void backplane_close(struct backplane *backplane);

#endif
