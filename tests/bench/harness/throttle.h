/*
 * throttle.h - taking half of the servers' core away, so that the generator has time to spare.
 *
 * A thread on that core works for a quarter of a millisecond and sleeps for the next. That is too
 * brief to age a message, and to a server it is like a slower processor.
 */
#ifndef CRIER_BENCH_THROTTLE_H
#define CRIER_BENCH_THROTTLE_H

/* Throttle the core for the rest of the trial. */
void throttle_start(void);

/* A server's process calls this before it begins, so that it always gives way to that thread. */
void throttle_give_way(void);

#endif
