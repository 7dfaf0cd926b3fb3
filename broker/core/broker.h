/*
 * broker.h - the broker's core: sessions, routing and the cache, with no socket, clock or global.
 *
 * Its host drives it in passes: tick, report what happened on links (link.h), then settle.
 * Until it settles, output only gathers, so each receiver gets one write a pass.
 */
#ifndef CRIER_BROKER_BROKER_H
#define CRIER_BROKER_BROKER_H

#include "broker/core/backend.h"
#include "broker/core/cache.h"
#include "broker/core/figures.h"
#include "broker/core/journal.h"
#include "broker/core/limits.h"
#include "broker/core/link.h"
#include "broker/core/log.h"
#include "broker/core/roster.h"
#include "broker/core/router.h"
#include "broker/core/users.h"

enum {
    READ_SIZE = 128 << 10
};

struct broker_desc {
    struct limits limits;
    const struct transport *transport;
    struct logger *logger;
    void (*random)(void *out, size_t size); /* Of cryptographic quality: it makes session ids. */
    instant (*clock)(void);
};

struct broker {
    struct limits limits;
    const struct transport *transport;
    struct logger *logger;
    void (*random)(void *out, size_t size);
    instant (*clock)(void);
    instant started, now;

    struct roster roster;
    struct router router;
    struct cache cache;
    struct journal journal;
    const struct backend *backend;
    void *backend_state;
    struct users *users; /* NULL: anyone may do anything. */

    TAILQ_HEAD(, link) ready; /* Links that have something to write, read or close. */
    struct timers session_timers, hold_timers;
    struct crier_pool pool;
    size_t latest_bytes; /* The memory of all waiting `latest` messages. */
    instant last_busy;

    struct counters total;
    enum health backplane_health;
    uint64_t backplane_cached, backplane_cache_bytes; /* As it last said. */

    struct crier_buffer frame;   /* Where replies are built. */
    struct crier_buffer message; /* Where a message is built, if it is not forwarded as it came. */
    uint8_t input[READ_SIZE];    /* Where every link reads, so that an idle one needs no buffer. */
};

/* NULL if memory is short. */
struct broker *broker_new(const struct broker_desc *desc);

/* Closes the links that are left. Accepts NULL. */
void broker_free(struct broker *broker);

/* Whoever is woken to use the core calls this first; until the next call, its time stands still. */
static inline void broker_tick(struct broker *broker)
{
    broker->now = broker->clock();
}

/* Run the timers that are due and write what has gathered. Returns when to settle again. */
instant broker_settle(struct broker *broker);

/* End every session, with `shutting_down` and no will. Their links close as they are written. */
void broker_stop(struct broker *broker);

/* What max_memory bounds. */
static inline size_t broker_memory(const struct broker *broker)
{
    return broker->pool.used_bytes + broker->latest_bytes;
}

#endif
