/*
 * timers.h - deadlines in order, on a clock that is passed in. A zeroed set is empty.
 *
 * A timer has no callback: each set of timers serves one kind of owner. Nothing here allocates.
 */
#ifndef CRIER_BROKER_TIMERS_H
#define CRIER_BROKER_TIMERS_H

#include "proto/tree.h"

/* An instant is in microseconds on a monotonic clock. The value 0 means "not set". */
typedef uint64_t instant;

#define NEVER UINT64_MAX
#define AT_ONCE 1 /* This is earlier than any time that a clock gives. */

struct timer {
    struct crier_tree_node links;
    instant due;
};

struct timers {
    struct crier_tree tree;
};

/* A peer may ask for any duration, so one that would overflow is cut to a few thousand years. */
static inline instant after_ms(instant start, uint64_t ms)
{
    const uint64_t longest_ms = UINT64_C(1) << 47;
    return start + (ms < longest_ms ? ms : longest_ms) * 1000;
}

static inline instant earlier(instant a, instant b)
{
    return a < b ? a : b;
}

/* Make the timer due at `due`, unless it is due sooner already. */
void timers_schedule(struct timers *timers, struct timer *timer, instant due);

/* Accepts a timer that is not set. */
void timers_cancel(struct timers *timers, struct timer *timer);

/* Returns when the first timer is due, or NEVER. */
instant timers_next(struct timers *timers);

/* Cancel and return the first timer that is due by `now`, or NULL. */
struct timer *timers_pop(struct timers *timers, instant now);

#endif
