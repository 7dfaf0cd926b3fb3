/*
 * sentinels.h - asking Redis Sentinel where the master is. A zeroed struct has no sentinels.
 *
 * One sentinel is asked at a time, and the next one when that fails. It is asked again every
 * second, since a master that has been replaced may go on answering for a long time.
 */
#ifndef CRIER_BACKPLANE_SENTINELS_H
#define CRIER_BACKPLANE_SENTINELS_H

#include "broker/backplane/desc.h"
#include "broker/backplane/dialer.h"

struct sentinels {
    struct redis_url urls[MAX_SENTINELS];
    size_t count;
    char master_name[CRIER_MAX_HOST + 1];

    /* Only the loop calls these. `failed` follows when each sentinel in turn has failed. */
    void (*answered)(struct sentinels *sentinels, const char *host, int port);
    void (*failed)(struct sentinels *sentinels, const char *cause);

    struct dialer dialer; /* Its URL is the current sentinel's. */
    struct redis connection;
    size_t replies_due;
    size_t failures; /* This many sentinels have failed since the last answer or report. */
    bool is_failing; /* The connection is about to be closed for `cause`. */
    char cause[CAUSE_SIZE];
    char report[CAUSE_SIZE]; /* This names the most telling of those failures. */
};

/* The owner has set the members up to the callbacks. Returns false if memory is short. */
bool sentinels_start(struct sentinels *sentinels, struct event_base *loop);
void sentinels_stop(struct sentinels *sentinels);

/* Ask, unless a question is under way. */
void sentinels_ask(struct sentinels *sentinels);

/* Call this once a second. */
void sentinels_tick(struct sentinels *sentinels);

/* Ask another sentinel next, because this one may be out of date. */
void sentinels_move_on(struct sentinels *sentinels);

#endif
