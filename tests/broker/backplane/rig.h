/*
 * rig.h - a real Redis, and brokers joined through it.
 */
#ifndef CRIER_TESTS_BACKPLANE_RIG_H
#define CRIER_TESTS_BACKPLANE_RIG_H

#include "tests/support/support.h"

/* The arguments are more flags for the program, or NULL. */
#define REDIS(...) redis_start(redis_reserve(), STRINGS(__VA_ARGS__))
#define RIG(...) rig_start(REDIS(NULL), STRINGS(__VA_ARGS__))

/* LAUNCH starts a broker on this URL. JOIN also waits until its back plane is up. */
#define LAUNCH(url, ...) broker_launch(url, STRINGS(__VA_ARGS__))
#define JOIN(url, ...) await_health(LAUNCH(url, __VA_ARGS__), "ok")

#define GAP_OF_NIL "[66, 0, null]"

struct redis {
    int port, tls_port; /* The second is 0 for a server without TLS. */
    const struct certificate *authority, *certificate;
    const char *config; /* A sentinel has this file; for any other server it is NULL. */
    const char *address, *url, *directory;
    struct process *process;
};

/* Two brokers, and a client of each. */
struct rig {
    struct redis *redis;
    struct crierd *east, *west;
    struct peer *ann, *bob;
};

/* Reserve a port for a Redis that is not started yet. */
struct redis *redis_reserve(void);

/* This Redis also has a port for TLS, which its URL names. */
struct redis *redis_reserve_tls(const struct certificate *authority,
                                const struct certificate *certificate);

struct redis *redis_start(struct redis *redis, const char *const *flags);

/* Run a command, in hiredis's format. A number comes back as text, and an array as lines. */
const char *redis_ask(const struct redis *redis, const char *format, ...);

/* Returns how often Redis has run this command, in scripts too. */
long redis_calls(const struct redis *redis, const char *command);

struct crierd *broker_launch(const char *url, const char *const *flags);

/* Wait until INSPECT reports the back plane as "ok" or "failing". Returns the broker. */
struct crierd *await_health(struct crierd *broker, const char *health);

struct rig rig_start(struct redis *redis, const char *const *flags);

/* As in rig_start(), but only the east broker has the flags, and reaches Redis by the relay. */
struct rig rig_start_relayed(struct redis *redis, struct relay *relay, const char *const *flags);
void rig_stop(struct rig *rig);

/* Returns the whole answer to a GET. */
const char *ask_metrics_port(int port, const char *path);

void subscribe(struct peer *peer, const char *pattern);

/* Send `count` copies of a frame in one write. */
void send_copies(struct peer *peer, size_t count, const char *frame);

/* Cache [] with these options, which are pairs of a map or "", and return its version. */
long long store(struct peer *peer, const char *topic, const char *options);

/* Returns whether all that Redis keeps of the cache is what stops versions from going back. */
bool cache_left_nothing(const struct redis *redis);

/* Cache [N] under "PARENT/N", for N from 0000 up. */
void fill_cache(struct peer *peer, const char *parent, int count);

/*
 * Assert that nothing that `from` has sent is still to reach `to`. A PING is no barrier between
 * brokers, but a request to the cache is.
 */
#define expect_nothing_from(from, to)                                \
    (peer_ask(from, "[6, 999998, 'nothing']", "[64, 999998, null]"), \
     peer_ask(to, "[6, 999998, 'nothing']", "[64, 999998, null]"))

/* Take frames up to a GAP of nil. Returns how many came before it. */
size_t await_gap(struct peer *peer);

#endif
