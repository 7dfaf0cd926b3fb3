/*
 * cache.h - the last message of each topic that was asked to keep one. A zeroed cache is empty.
 *
 * Expired entries are swept out a few at a time, so every lookup checks the time for itself.
 */
#ifndef CRIER_BROKER_CACHE_H
#define CRIER_BROKER_CACHE_H

#include "broker/core/index.h"
#include "broker/core/timers.h"

/* Its topic, args and expiry never change, so the disk's thread may read them. */
struct entry {
    struct index_node by_topic;
    struct timer timer;
    instant expiry; /* Or NEVER. */
    uint32_t args_size;
    uint32_t references;
    uint8_t bytes[]; /* The topic, then the args. */
};

struct cache {
    struct index entries;
    struct timers expiries;
    size_t count, bytes;
};

/* An entry with one reference, or NULL. */
struct entry *entry_new(struct span topic, struct span args, instant expiry);
struct entry *entry_retain(struct entry *entry);
void entry_release(struct entry *entry);

/* What an entry counts for against max_cache. */
static inline size_t entry_cost(struct span topic, struct span args)
{
    return sizeof(struct entry) + topic.size + args.size;
}

static inline struct span entry_topic(const struct entry *entry)
{
    return entry->by_topic.name;
}

static inline struct span entry_args(const struct entry *entry)
{
    return (struct span){span_end(entry_topic(entry)), entry->args_size};
}

/* Rounded up, since 0 means that it never expires. */
static inline uint64_t entry_ttl_ms(const struct entry *entry, instant now)
{
    return entry->expiry == NEVER ? 0 : (entry->expiry - now + 999) / 1000;
}

/* Whether the cache stays within `limit` with this in the place of the topic's present entry. */
bool cache_has_room(const struct cache *cache, struct span topic, struct span args, size_t limit);

/* The cache takes a reference of its own, and drops the one to the entry that this replaces. */
void cache_put(struct cache *cache, struct entry *entry);
void cache_remove(struct cache *cache, struct entry *entry);
void cache_clear(struct cache *cache);

struct entry *cache_find(const struct cache *cache, struct span topic, instant now);

/* An entry that has expired and is still to be removed, or NULL. */
struct entry *cache_pop_expired(struct cache *cache, instant now);

#endif
