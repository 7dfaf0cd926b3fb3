/*
 * subscribing.h - answering SUBSCRIBE, and its replay.
 *
 * A replay must not block Redis, so its snapshot is read in slices, while the cache goes on
 * changing. Each change that is published meanwhile amends the part that was read, and the
 * subscription begins only with the last slice. The client sees the cache as it was at that
 * moment, and every message after it.
 */
#ifndef CRIER_BACKPLANE_SUBSCRIBING_H
#define CRIER_BACKPLANE_SUBSCRIBING_H

#include "broker/backplane/envelope.h"
#include "broker/core/backend.h"

#include <sys/queue.h>

struct backplane;

struct snapshots {
    TAILQ_HEAD(, snapshot) reading, waiting;
    size_t reading_count;
};

void snapshots_init(struct snapshots *snapshots);

/* This entry was announced, pulled or read. */
void snapshots_amend(struct backplane *backplane, const struct envelope *entry);

void subscribing_answer(struct ticket ticket, const struct subscribe_request *request);

#endif
