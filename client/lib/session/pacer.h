/*
 * pacer.h - working out when a broker should write, so that messages arrive just before each frame.
 *
 * The pacer follows two rhythms. The times of the game's polls give the frames. The times at which
 * the broker's paced writes arrive give the network's delay and jitter, since each of those writes
 * answers our last PACE a known time later. That needs no probe, and sees through any proxy.
 *
 *     PACE is sent      `first`      the broker writes            arrival   lead   poll
 *          |--------->|--------------------->|------------------------>|-----------|
 *
 * The two arrows across the network add up to `delay`, which matters only modulo the period.
 * The pacer has no clock, socket or memory of its own. All times are seconds on one clock.
 */
#ifndef CRIER_SESSION_PACER_H
#define CRIER_SESSION_PACER_H

#include <stdbool.h>
#include <stdint.h>

/* The game's frames. A poll is on the beat if it comes about one period after the last beat. */
struct crier_rhythm {
    double last_poll;
    double phase, period; /* The phase is the time of the last beat. */
    double deviation;     /* This is the mean distance of a poll from its beat. */
    unsigned beats;       /* The estimate rests on this many polls. */
    unsigned irregularity;
    bool was_off_beat;
};

struct crier_route {
    double delay;
    double deviation; /* This is the mean distance of an arrival from its expected time. */
    unsigned samples;
    unsigned strays; /* This many samples in a row were far from their expected time. */
};

/* The last PACE that was sent. */
struct crier_schedule {
    double origin;  /* With no delay, the first paced write would arrive then. */
    double period;  /* This is 0 while the broker is not pacing. */
    double settled; /* Whatever arrives after this was written to this schedule. */
};

struct crier_pacer {
    struct crier_rhythm rhythm;
    struct crier_route route;
    struct crier_schedule schedule;
    double traffic;    /* The share of recent polls that had an arrival. */
    double retry_time; /* The jitter was too high, so pacing does not begin before this. */
};

/* A PACE to send at once. Both numbers are 0 if it ends the pacing. */
struct crier_pace {
    uint32_t first_us, period_us;
    bool needs_flush; /* It may put off a write that was about to happen, so send a PING too. */
};

/* Begin afresh for a new connection. `round_trip` is a first guess, such as that of HELLO. */
void crier_pacer_init(struct crier_pacer *pacer, double round_trip);

void crier_pacer_on_poll(struct crier_pacer *pacer, double now);

/*
 * Call this after a poll that read only frames which the broker may hold back, with the time at
 * which the last of them reached this machine.
 */
void crier_pacer_on_arrival(struct crier_pacer *pacer, double time);

/* Forget the frames, so that the next decision ends any pacing. */
void crier_pacer_interrupt(struct crier_pacer *pacer);

/* Returns true, and takes the PACE as sent, if the broker should be told something new now. */
bool crier_pacer_decide(struct crier_pace *out, struct crier_pacer *pacer, double now);

/* Returns how long before a poll the paced writes are meant to arrive. */
double crier_pacer_lead(const struct crier_pacer *pacer);

/* Returns whether the last polls were evenly spaced. Until they are, arrivals are of no use. */
static inline bool crier_pacer_has_rhythm(const struct crier_pacer *pacer)
{
    return pacer->rhythm.beats > 2;
}

static inline bool crier_pacer_is_pacing(const struct crier_pacer *pacer)
{
    return pacer->schedule.period > 0;
}

#endif
