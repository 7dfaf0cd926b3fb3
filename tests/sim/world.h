/*
 * world.h - a broker, its disk, a bad network and a few players, all driven by one seed.
 *
 * The broker is the real core, and each player runs the real libcrier on a simulated transport and
 * clock. The ledger is told what was sent, what the broker accepted and what arrived, and fails on
 * any difference.
 *
 * This header holds only data. The modules, each of which uses only those after it, are:
 * simulation, member, player, network, host (the broker), ledger.
 */
#ifndef CRIER_TESTS_WORLD_H
#define CRIER_TESTS_WORLD_H

#include "tests/broker/core/rig.h"

#include <crier/crier.h>

enum {
    PLAYERS = 4,
    TOPICS = 3,
    WILL_TOPIC = TOPICS - 1,
    MAX_EVENTS = 4096,
    MAX_FRAME = 1300,
    MAX_LINGER_MS = 2000,
    MAX_SAVED = 16
};

/* A failure names its seed, which SEED=N runs alone. */
#define verify(world, condition, format, ...) \
    require(condition, "seed %llu: " format, (unsigned long long)(world)->seed, ##__VA_ARGS__)

/* One TCP connection. After a cut the client has left it, but the broker may not know yet. */
struct path {
    struct wire wire;
    struct crier_buffer to_broker;
    bool is_cut;
    size_t lost;             /* The broker wrote this much that vanished after the cut. */
    size_t attempt, resumes; /* The attempt that it carries, and the session that it asks for. */
};

/* One HELLO, and the session that it began if it began one. Its will carries its index. */
struct attempt {
    bool has_session;   /* The client learned that a session began. */
    bool may_lack_will; /* The broker restarted or let its bytes go, or BYE may have arrived. */
    bool said_bye;
    int wills;
    bool is_subscribed;
    size_t cursor;                /* The index in the ledger of the message that it gets next. */
    size_t topic_cursors[TOPICS]; /* The same for each topic, if it subscribed with `latest`. */
    bool had_gap;
};

/* One client, from opening to closing. Its name and its messages carry its index. */
struct sender {
    size_t session;    /* The attempt that began its latest session, or 0. */
    uint64_t sent;     /* It numbers its messages from 0. */
    uint64_t next;     /* The broker may accept this number next, or a later one. */
    uint64_t accepted; /* The broker has accepted this many. */
    uint64_t reported; /* The client reported this many as in doubt or never sent. */
    bool latest, only_first_topic;
};

/* For a will, `origin` is an attempt. For any other message it is a sender. */
struct message {
    uint64_t topic, origin, serial;
};

/* A cached message with a topic of its own, for players to race for. */
struct prize {
    size_t sender;
    bool is_pending; /* Its CACHE has had no outcome yet. */
    bool is_stored;  /* Its CACHE succeeded. */
    bool is_on_disk;
    int open_pulls; /* These have no answer yet, or were left in doubt. */
    int winners;
};

/* This is what the disk has for a topic that is not a prize's. */
struct saved_entry {
    char topic[16];
    uint8_t args[MAX_FRAME];
    size_t args_size; /* This is 0 if the topic has no row. */
    uint64_t version;
    bool expires;
};

/* How often each kind of trouble was met. A simulation that meets none proves nothing. */
struct coverage {
    unsigned resumed, expired, gaps, wills, prizes_won, restarts, disk_failures, byes, holds;
    unsigned in_doubt, timeouts, stops, restored;

    /* Only members meet these. */
    unsigned updates_done, updates_redone, updates_in_doubt;
    unsigned calls_answered, calls_failed, calls_retried, calls_timed_out, calls_in_doubt;
    unsigned workers_lost, workers_missing, late_answers;
    unsigned watch_gaps, mirrors_repaired, lobby_returns, lobby_departures;
};

struct world {
    uint64_t seed;
    struct rng rng;
    uint64_t now_ms;
    size_t max_backlog;
    struct broker *broker;
    struct slow_disk disk;
    struct coverage *coverage;

    struct path *paths[MAX_EVENTS];
    struct attempt attempts[MAX_EVENTS];
    struct sender senders[MAX_EVENTS];
    struct message messages[MAX_EVENTS];
    struct prize prizes[MAX_EVENTS];
    struct saved_entry saved[MAX_SAVED];
    uint64_t version_floor; /* The disk has this floor. */
    size_t path_count, attempt_count, sender_count, message_count, prize_count;
};

#endif
