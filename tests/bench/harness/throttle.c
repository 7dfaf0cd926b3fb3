/*
 * throttle.c - the thread that uses half of the servers' core.
 */
#include "tests/bench/harness/throttle.h"

#include "tests/bench/harness/trial.h"

#include <pthread.h>
#include <sched.h>

#define PERIOD (MILLISECOND / 2)

static bool is_throttled;

static void *use_half_of_core(void *unused)
{
    pin_to_core(settings.broker_core);
    for (int64_t start = now();; start += PERIOD) {
        struct timespec wake = {start / SECOND, start % SECOND};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL);
        while (now() < start + PERIOD / 2)
            continue;
    }
    return unused;
}

void throttle_start(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, use_half_of_core, NULL) != 0)
        fail("cannot start a thread");
    is_throttled = true;
}

/* Lowering the server's priority, unlike raising the thread's, needs no privilege. */
void throttle_give_way(void)
{
    if (is_throttled && sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0}) != 0)
        fail("cannot lower a server's priority");
}
