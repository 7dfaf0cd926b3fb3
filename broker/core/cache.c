/*
 * cache.c - the last message of each topic that was asked to keep one.
 */
#include "broker/core/cache.h"

#include <stdlib.h>

struct entry *entry_new(struct span topic, struct span args, instant expiry)
{
    struct entry *entry = malloc(entry_cost(topic, args));
    if (entry == NULL)
        return NULL;
    *entry = (struct entry){.expiry = expiry, .args_size = (uint32_t)args.size, .references = 1};
    entry->by_topic.name = span_copy(entry->bytes, topic);
    span_copy(entry->bytes + topic.size, args);
    return entry;
}

struct entry *entry_retain(struct entry *entry)
{
    entry->references++;
    return entry;
}

void entry_release(struct entry *entry)
{
    if (entry != NULL && --entry->references == 0)
        free(entry);
}

static size_t cost_of(const struct entry *entry)
{
    return entry != NULL ? entry_cost(entry_topic(entry), entry_args(entry)) : 0;
}

/* Expired or not. */
static struct entry *present(const struct cache *cache, struct span topic)
{
    return CONTAINER_OR_NULL(index_find(&cache->entries, topic), struct entry, by_topic);
}

bool cache_has_room(const struct cache *cache, struct span topic, struct span args, size_t limit)
{
    size_t cost = entry_cost(topic, args);
    if (cache->bytes + cost <= limit)
        return true;
    /* A cache that was loaded under a lower limit is over it, and may still be kept up to date. */
    size_t freed = cost_of(present(cache, topic));
    return cost <= freed || cache->bytes + cost - freed <= limit;
}

void cache_put(struct cache *cache, struct entry *entry)
{
    entry_retain(entry);
    struct entry *replaced = present(cache, entry_topic(entry));
    if (replaced != NULL)
        cache_remove(cache, replaced);
    index_add(&cache->entries, &entry->by_topic, entry_topic(entry));
    timers_advance(&cache->expiries, &entry->timer, entry->expiry);
    cache->count++;
    cache->bytes += cost_of(entry);
}

void cache_remove(struct cache *cache, struct entry *entry)
{
    index_remove(&cache->entries, &entry->by_topic);
    timers_cancel(&cache->expiries, &entry->timer);
    cache->count--;
    cache->bytes -= cost_of(entry);
    entry_release(entry);
}

void cache_clear(struct cache *cache)
{
    struct index_node *node;
    while ((node = index_first(&cache->entries)) != NULL)
        cache_remove(cache, CONTAINER_OF(node, struct entry, by_topic));
}

struct entry *cache_find(const struct cache *cache, struct span topic, instant now)
{
    struct entry *entry = present(cache, topic);
    return entry != NULL && entry->expiry > now ? entry : NULL;
}

struct entry *cache_pop_expired(struct cache *cache, instant now)
{
    return CONTAINER_OR_NULL(timers_pop(&cache->expiries, now), struct entry, timer);
}
