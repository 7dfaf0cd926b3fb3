/*
 * game.h - players who each read once and send once in every frame, on a phase of their own.
 *
 * A message's age runs from when its sender's frame was due to when its receiver really reads it.
 * So the generator's own lateness counts against the broker, and is measured too.
 */
#ifndef CRIER_BENCH_GAME_H
#define CRIER_BENCH_GAME_H

#include "tests/bench/generator/traffic.h"

enum {
    FRAME_RATE = 60
};

/*
 * Each crossing of the network takes `delay` and a random part of `jitter`, together less than a
 * frame. A player writes that long after its frame, and reads that long before the next one.
 */
struct network {
    int64_t delay, jitter;
};

struct game {
    struct traffic *traffic; /* Its topology is TOPOLOGY_MEMBERS, and all are subscribed. */
    struct network network;

    /* These count the frames that were due in the measured time. */
    struct histogram ages;     /* A message that is still on its way counts as a second old. */
    struct histogram lateness; /* How long after its time the generator read or wrote. */
    double total_age;
    double broker_share, generator_share; /* These are shares of a core. */
};

/* Warm up, and then play for `duration`. Messages may be in flight afterwards. */
void game_play(struct game *game, const struct server *server, int64_t duration);

#endif
