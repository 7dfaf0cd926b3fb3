/*
 * outbound.h - passing messages on to the other brokers, no faster than Redis takes them.
 *
 * Redis is treated as a slow client is. While it is behind it holds the senders, so a burst loses
 * nothing. Once it has taken nothing for max_hold_ms they go on, and what does not fit max_backlog
 * is dropped; the other brokers are then told, so that their subscribers get a GAP.
 */
#ifndef CRIER_BACKPLANE_OUTBOUND_H
#define CRIER_BACKPLANE_OUTBOUND_H

#include "broker/core/deliver.h"

#include <event2/event.h>

struct backplane;

struct outbound {
    struct crier_buffer held; /* Kept tickets, one for each sender. */
    struct event *timer;
    uint64_t finished; /* Calls, when the timer was set. */
    bool timed_out;    /* Redis is stalled until it finishes another. */
};

/* False if memory is short. Free accepts one that failed. */
bool outbound_init(struct backplane *backplane, struct event_base *loop);
void outbound_free(struct backplane *backplane);

void outbound_forward(struct ticket from, const struct run *run);

/* Past the first, senders should wait; past the second, nothing more may be queued. */
bool outbound_is_behind(const struct backplane *backplane);
bool outbound_is_full(const struct backplane *backplane);

/* After calls were finished or abandoned: let senders go on, and own up to what was dropped. */
void outbound_catch_up(struct backplane *backplane);

#endif
