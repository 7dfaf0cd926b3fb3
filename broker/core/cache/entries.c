/*
 * entries.c - the cached messages, by topic.
 */
#include "broker/core/cache/entries.h"

#include "broker/core/routing/watches.h"

#include <stdlib.h>

/* Most entries have no owner, so only those that do have the bytes to be in an owner's list. */
static struct ownership *ownership_of(struct entry *entry)
{
    return (struct ownership *)entry - 1;
}

static size_t size_of(const struct cached_message *message)
{
    return (message->is_owned ? sizeof(struct ownership) : 0) + sizeof(struct entry) +
           message->topic.size + message->args.size;
}

struct entry *cache_new_entry(struct entries *entries, const struct cached_message *message,
                              instant expiry)
{
    struct ownership *block = malloc(size_of(message));
    struct cached_sender *sender =
        block != NULL ? cache_open_sender(&entries->senders, message->stamp.sender) : NULL;
    if (sender == NULL) {
        free(block);
        return NULL;
    }
    struct entry *entry = (struct entry *)(block + message->is_owned);
    *entry = (struct entry){
        .args_size = (uint32_t)message->args.size,
        .expiry = expiry,
        .version = message->stamp.version,
        .time_ms = message->stamp.time_ms,
        .references = 1,
        .history = 1,
        .sender = sender,
        .is_owned = message->is_owned,
    };
    uint8_t *space = entry->bytes;
    entry->by_topic.name = span_append(&space, message->topic);
    span_append(&space, message->args);
    return entry;
}

struct entry *cache_retain_entry(struct entry *entry)
{
    entry->references++;
    return entry;
}

void cache_release_entry(struct entry *entry)
{
    while (entry != NULL && --entry->references == 0) {
        struct entry *older = entry->older;
        cache_release_sender(entry->sender);
        free(entry->is_owned ? (void *)ownership_of(entry) : entry);
        entry = older;
    }
}

struct cached_message cache_read_entry(const struct entry *entry, instant now)
{
    struct span args = {span_end(cache_entry_topic(entry)), entry->args_size};
    bool has_time_left = entry->expiry != NEVER && entry->expiry > now;
    return (struct cached_message){
        .topic = cache_entry_topic(entry),
        .args = args,
        .stamp = {entry->sender->by_name.name, entry->version, entry->time_ms},
        .ttl_ms = has_time_left ? (entry->expiry - now + 999) / 1000 : 0, /* It is rounded up. */
        .history = entry->history,
        .is_owned = entry->is_owned,
    };
}

size_t cache_cost_of(const struct cached_message *message)
{
    return crier_footprint(size_of(message));
}

size_t cache_entry_cost(const struct entry *entry)
{
    if (entry == NULL)
        return 0;
    struct cached_message message = cache_read_entry(entry, NEVER);
    return cache_cost_of(&message);
}

struct history_cost cache_measure_history(const struct entry *entry, size_t kept,
                                          const struct cached_sender *sender)
{
    struct history_cost cost = {0};
    for (size_t age = 0; entry != NULL; entry = entry->older, age++) {
        size_t size = cache_entry_cost(entry);
        *(age < kept ? &cost.kept : &cost.discarded) += size;
        cost.discarded_of_sender += age >= kept && entry->sender == sender ? size : 0;
    }
    return cost;
}

uint64_t cache_oldest_version(const struct entry *entry)
{
    while (entry->older != NULL)
        entry = entry->older;
    return entry->version;
}

struct entry *cache_find_entry(const struct entries *entries, struct span topic, instant now)
{
    struct entry *entry =
        CONTAINER_OR_NULL(index_find(&entries->by_topic, topic), struct entry, by_topic);
    return entry != NULL && entry->expiry > now ? entry : NULL;
}

/*
 * Count a message, and those before it, into the cache or out of it. A data directory is loaded
 * whole, even if it was filled under a higher limit; so what is over max_cache is left out of the
 * broker's memory, or it would drive every client away.
 */
static void set_cached(struct entries *entries, struct entry *entry, bool is_cached)
{
    struct sessions *all = entries->router->all;
    for (; entry != NULL && entry->is_cached != is_cached; entry = entry->older) {
        entry->is_cached = is_cached;
        size_t change = is_cached ? cache_entry_cost(entry) : -cache_entry_cost(entry);
        entries->bytes += change;
        entry->sender->cached_bytes += change;
        session_spend_work(all, 2);
    }
    size_t limit = all->limits.max_cache;
    all->memory.cache = entries->bytes < limit ? entries->bytes : limit;
}

/* The entry has just left the index. The caller takes over the set's reference to it. */
static void forget_entry(struct entries *entries, struct entry *entry)
{
    timers_cancel(&entries->expiries, &entry->timer);
    entries->count--;
    if (entry->is_owned)
        LIST_REMOVE(ownership_of(entry), in_list);
}

/* Returns the entry that this one replaces, with the set's reference to it; or NULL. */
static struct entry *link_entry(struct entries *entries, struct entry *entry,
                                struct entry *replaced)
{
    struct index_node *node = &cache_retain_entry(entry)->by_topic;
    if (replaced != NULL)
        index_replace(&entries->by_topic, &replaced->by_topic, node);
    else
        replaced = CONTAINER_OR_NULL(index_add(&entries->by_topic, node, node->name), struct entry,
                                     by_topic);
    if (replaced != NULL)
        forget_entry(entries, replaced);
    timers_schedule(&entries->expiries, &entry->timer, entry->expiry);
    entries->count++;
    return replaced;
}

static void count_and_announce(struct entries *entries, struct entry *entry)
{
    set_cached(entries, entry, true);
    struct cached_message message = cache_read_entry(entry, entries->router->all->now);
    routing_deliver_change(entries->router, &message);
}

static void discard_messages(struct entries *entries, struct entry *entry)
{
    set_cached(entries, entry, false);
    cache_release_entry(entry);
}

/* Discard all but `kept` of the messages before `entry`. */
static void trim_history(struct entries *entries, struct entry *entry, size_t kept)
{
    struct entry *oldest = entry;
    for (; oldest->older != NULL && entry->history <= kept; oldest = oldest->older)
        entry->history++;
    discard_messages(entries, oldest->older);
    oldest->older = NULL;
    session_spend_work(entries->router->all, entry->history);
}

void cache_put_entry(struct entries *entries, struct entry *entry, struct entry *present,
                     size_t kept, struct session *owner)
{
    entry->older = link_entry(entries, entry, present);
    trim_history(entries, entry, kept);
    if (entry->is_owned)
        LIST_INSERT_HEAD(&owner->extras->owned, ownership_of(entry), in_list);
    count_and_announce(entries, entry);
}

void cache_restore_entry(struct entries *entries, struct entry *entry)
{
    struct entry *expired = link_entry(entries, entry, NULL);
    discard_messages(entries, expired);
    count_and_announce(entries, entry);
}

void cache_remove_entry(struct entries *entries, struct entry *entry)
{
    index_remove(&entries->by_topic, &entry->by_topic);
    forget_entry(entries, entry);
    routing_deliver_change(entries->router,
                           &(struct cached_message){.topic = cache_entry_topic(entry)});
    discard_messages(entries, entry);
}

void cache_clear_entries(struct entries *entries)
{
    struct index_node *node;
    while ((node = index_first(&entries->by_topic)) != NULL)
        cache_remove_entry(entries, CONTAINER_OF(node, struct entry, by_topic));
}

struct entry *cache_next_expired(struct entries *entries, instant now)
{
    return CONTAINER_OR_NULL(timers_pop(&entries->expiries, now), struct entry, timer);
}

struct entry *cache_next_owned(const struct session *owner, struct entry *entry)
{
    struct ownership *next =
        entry != NULL ? LIST_NEXT(ownership_of(entry), in_list) : LIST_FIRST(&owner->extras->owned);
    return next != NULL ? (struct entry *)(next + 1) : NULL;
}
