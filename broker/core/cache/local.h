/*
 * local.h - the core's own back end, which keeps the cache in the broker's memory.
 */
#ifndef CRIER_BROKER_LOCAL_H
#define CRIER_BROKER_LOCAL_H

#include "broker/core/cache/journal.h"
#include "broker/core/routing/router.h"

struct cache {
    struct backend backend;
    struct entries entries;
    struct journal journal;
    uint64_t (*wall_clock)(void);
};

void cache_init(struct cache *cache, struct router *router, uint64_t (*wall_clock)(void));
void cache_free(struct cache *cache);

/* Put in an entry from the disk, whatever the limits. Returns false if memory is short. */
bool cache_load_row(struct cache *cache, const struct disk_row *row);

/*
 * Offer a scan the entries after `after`, up to and including `end` unless that is empty. Returns
 * the topic at which the scan or the turn cut this short, or else an empty span.
 */
struct span cache_offer_entries(struct backend *backend, struct scan *scan, struct span after,
                                struct span end);

/* Remove expired entries until the turn is over, and feed the disk. Returns when to call again. */
instant cache_run(struct cache *cache);

#endif
