/*
 * game.h - one game with a frame loop, a busy room, and a network with delay and jitter.
 *
 * The game runs the real libcrier against the real core, in simulated time. The room sends it nine
 * messages a frame at random moments, and each message carries the time at which it was sent.
 */
#ifndef CRIER_TESTS_GAME_H
#define CRIER_TESTS_GAME_H

#include "client/lib/api/client.h"
#include "tests/broker/core/rig.h"

enum {
    MAX_PACKETS = 4096
};

/* A test may change any of this between two calls of game_play(). Times are seconds. */
struct scene {
    uint64_t seed;
    crier_options options;
    double period;
    double lateness;      /* Each poll comes up to this long after its frame begins. */
    double wander;        /* Each frame is up to this much longer than the period. */
    double drift;         /* Each frame makes the period longer by this. */
    double delay, jitter; /* Each way takes the delay, and up to the jitter more. */
    bool is_room_silent, refuses_writes, hides_arrivals;
};

/* One direction of the network, which keeps the order of its packets. */
struct lane {
    struct crier_buffer bytes;
    struct {
        double arrival;
        size_t size;
    } packets[MAX_PACKETS];
    size_t first, end;
};

/* What happened during one call of game_play(). */
struct tally {
    double mean_age, mean_lead;
    double writes;      /* This is the broker's number of writes for each frame. */
    double paced_share; /* The broker was pacing in this share of the frames. */
    long messages;
    unsigned long allocations; /* The polls made this many. */
};

struct game {
    struct crier_transport transport;
    struct scene scene;
    crier *client;
    struct broker *broker;
    struct wire *room, *wire; /* The game's wire is NULL while it has no connection. */
    struct lane up, down;
    struct rng frame_rng, room_rng, network_rng;
    double next_frame, next_message;
    struct tally sums;
};

/* The game is connected and subscribed. Only one game may be open at a time. */
struct game *game_open(struct scene scene);
void game_close(struct game *game);

struct tally game_play(struct game *game, int frames);

/* Let time pass without a poll. Later frames begin that much later. */
void game_hitch(struct game *game, double seconds);

/* Lose the connection, and all that is on its way. */
void game_cut(struct game *game);

bool game_is_paced(const struct game *game);

#endif
