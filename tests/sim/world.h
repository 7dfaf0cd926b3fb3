/*
 * world.h - a broker, its disk, a bad network and a few players, all moved by one seed.
 *
 * The broker is the real core, and each player's end of a session is the real stream. The ledger
 * is told what was sent, what the broker accepted and what arrived, and fails on any difference.
 */
#ifndef CRIER_TESTS_WORLD_H
#define CRIER_TESTS_WORLD_H

#include "tests/broker/core/rig.h"

enum {
    PLAYERS = 4,
    TOPICS = 3,
    MAX_EVENTS = 4096,
    MAX_LINGER_MS = 2000
};

/* The last topic is the wills'. */
enum {
    WILL_TOPIC = TOPICS - 1
};

/* A failure names its seed, which SEED=N runs alone. */
#define verify(world, condition, format, ...) \
    require(condition, "seed %llu: " format, (unsigned long long)(world)->seed, ##__VA_ARGS__)

/* One TCP connection. After a cut the player has left it, but the broker may not know yet. */
struct path {
    struct wire wire;
    struct crier_buffer to_broker;
    bool cut;
};

/* One HELLO, and the session that it began, if it began one. Its index is in its messages. */
struct life {
    bool welcomed;
    bool may_lack_will; /* The broker restarted or let its bytes go, or it may have said BYE. */
    bool said_bye;
    int wills;
    uint64_t sent, accepted; /* Messages. */
    bool subscribed;
    size_t cursor;                /* In the ledger's messages: what it gets next. */
    size_t topic_cursors[TOPICS]; /* The same for a player with `latest`. */
    bool had_gap;
};

struct message {
    uint64_t topic, life, serial;
};

/* A cached message with a topic of its own, for players to race for. */
struct prize {
    bool stored; /* Its CACHE got an OK. */
    bool on_disk;
    int open_pulls; /* Not answered; at the end, those that a lost session left in doubt. */
    int winners;
};

struct player {
    struct path *path; /* NULL while it is disconnected. */
    struct crier_stream stream;
    struct crier_buffer input;
    bool greeted;
    size_t life, attempt; /* 0: none. */
    uint8_t session[CRIER_SESSION_ID_SIZE];
    bool leaving;
    bool latest, only_first_topic;
    unsigned stalled_for; /* Steps in which it reads nothing. */
    int open_requests;
};

/* How often each kind of trouble was met: a simulation that meets none proves nothing. */
struct coverage {
    unsigned resumed, expired, gaps, wills, prizes_won, restarts, disk_failures, byes, holds;
};

struct world {
    uint64_t seed;
    struct rng rng;
    struct limits limits;
    struct broker *broker;
    struct slow_disk disk;
    struct crier_pool pool;
    struct player players[PLAYERS];
    struct coverage *coverage;

    struct path *paths[MAX_EVENTS];
    struct life lives[MAX_EVENTS];
    struct message messages[MAX_EVENTS];
    struct prize prizes[MAX_EVENTS];
    size_t path_count, life_count, message_count, prize_count;
};

/* ---- player.c ---- */

void player_connect(struct world *world, struct player *player);
void player_cut(struct world *world, struct player *player);
void player_dispatch(struct world *world, struct player *player);
void player_store(struct world *world, struct player *player);
void player_pull(struct world *world, struct player *player);
void player_acknowledge(struct world *world, struct player *player);
void player_say_bye(struct world *world, struct player *player);

/* Move up to `most` bytes from the player onto its path, or from its path to the player. */
void player_write(struct player *player, size_t most);
void player_read(struct world *world, struct player *player, size_t most);

/* ---- ledger.c ---- */

/* Watch what the broker accepts, through its back end. */
void ledger_attach(struct world *world);

struct message ledger_parse(const struct world *world, struct span fields);
void ledger_on_message(struct world *world, const struct player *player, struct message message);
void ledger_on_gap(struct world *world, const struct player *player, uint64_t count);
void ledger_on_prize(struct world *world, size_t prize);

/* Once all has calmed down: nothing is still missing. */
void ledger_close(struct world *world);

#endif
