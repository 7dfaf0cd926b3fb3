/*
 * local.c - the back end of a broker that stands alone, and of any broker's local topics.
 *
 * A change takes effect in memory at once, and only its reply waits for the journal.
 */
#include "broker/core/cache/local.h"

#include "broker/base/pattern_walk.h"
#include "broker/core/routing/deliver.h"
#include "broker/core/session/memory.h"

/*
 * Versions count quarters of a microsecond from 2025, so they go on rising after a restart that has
 * no disk. No broker stores four million messages a second, and they fit 53 bits for 71 years.
 */
#define VERSION_EPOCH_US UINT64_C(1735689600000000)
#define VERSIONS_PER_US 4

static struct cache *cache_of(const struct backend *backend)
{
    return CONTAINER_OF(backend, struct cache, backend);
}

static struct stamp stamp_message(struct cache *cache, struct span sender)
{
    uint64_t wall_us = cache->wall_clock(), *last = &cache->journal.last_version;
    uint64_t by_clock =
        wall_us > VERSION_EPOCH_US ? (wall_us - VERSION_EPOCH_US) * VERSIONS_PER_US : 0;
    *last = by_clock > *last ? by_clock : *last + 1;
    return (struct stamp){sender, *last, wall_us / 1000};
}

/* A store that does not grow the cache always passes, so a full cache can be kept up to date. */
static bool check_space(const struct cache *cache, struct reply_handle handle,
                        const struct store_request *request, const struct entry *present,
                        size_t kept)
{
    const struct sessions *all = cache->entries.router->all;
    const struct cached_sender *sender =
        request->max_of_sender > 0 ? cache_find_sender(&cache->entries.senders, request->sender)
                                   : NULL;
    struct history_cost history = cache_measure_history(present, kept, sender);
    size_t cost = cache_cost_of(
        &(struct cached_message){request->topic, request->args, .is_owned = request->is_owned});

    if (history.kept > 0 && history.kept + cost > MAX_HISTORY_BYTES)
        return broker_refuse(handle, CRIER_CODE_FULL,
                             "the history of %.*s would pass its limit of %d bytes",
                             SPAN_ARG(request->topic), MAX_HISTORY_BYTES);
    size_t of_sender =
        (sender != NULL ? sender->cached_bytes : 0) + cost - history.discarded_of_sender;
    if (request->max_of_sender > 0 && of_sender > request->max_of_sender &&
        cost > history.discarded_of_sender)
        return broker_refuse(
            handle, CRIER_CODE_FULL,
            "user %.*s is at its limit of %zu bytes in the cache, so %.*s is not stored",
            SPAN_ARG(request->sender), request->max_of_sender, SPAN_ARG(request->topic));
    if (cost <= history.discarded)
        return true;
    if (cache->entries.bytes + cost - history.discarded > all->limits.max_cache)
        return broker_refuse(handle, CRIER_CODE_FULL,
                             "the cache is at its limit of %zu bytes, so %.*s is not stored",
                             all->limits.max_cache, SPAN_ARG(request->topic));
    return session_memory_has_space(all, cost - history.discarded) ||
           broker_refuse(handle, CRIER_CODE_FULL,
                         "the broker is at its memory limit, so %.*s is not stored",
                         SPAN_ARG(request->topic));
}

/* If this cannot be recorded, the rows stay on the disk and come back with the next start. */
static void remove_for_good(struct cache *cache, struct entry *entry)
{
    if (!entry->is_owned && cache_reserve_change(&cache->journal))
        cache_record_change(&cache->journal,
                            (struct change){.kind = CHANGE_REMOVE, .entry = entry});
    cache_remove_entry(&cache->entries, entry);
    session_spend_work(cache->entries.router->all, 2 * WORK_OF_UPDATE);
}

/* Returns a reference to the new entry, with a change reserved for it; or refuses, with NULL. */
static struct entry *put_message(struct cache *cache, struct reply_handle handle,
                                 const struct store_request *request, struct entry *present)
{
    instant now = cache->entries.router->all->now;
    bool is_in_force = present != NULL && present->expiry > now;
    size_t kept = is_in_force && !present->is_owned ? request->history - 1 : 0;
    struct cached_message message = {
        .topic = request->topic,
        .args = request->args,
        .stamp = stamp_message(cache, request->sender),
        .is_owned = request->is_owned,
    };
    if (!broker_check_version(handle, request->topic, request->if_version,
                              is_in_force ? present->version : 0) ||
        !check_space(cache, handle, request, present, kept))
        return NULL;

    struct entry *entry = cache_new_entry(
        &cache->entries, &message, request->ttl_ms > 0 ? after_ms(now, request->ttl_ms) : NEVER);
    if (entry != NULL && cache_reserve_change(&cache->journal)) {
        cache_put_entry(&cache->entries, entry, present, kept, handle.session);
        return entry;
    }
    cache_release_entry(entry);
    broker_refuse_for_memory(handle);
    return NULL;
}

static void store(struct backend *backend, struct reply_handle handle,
                  const struct store_request *request)
{
    struct cache *cache = cache_of(backend);
    struct entry *present = cache_find_entry(&cache->entries, request->topic, 0);
    struct entry *entry = put_message(cache, handle, request, present);
    if (entry == NULL && request->is_will && present != NULL)
        remove_for_good(cache, present);

    size_t receivers = 0;
    if (request->announce && (entry != NULL || request->is_will))
        receivers = routing_dispatch_one(cache->entries.router, handle, request->topic,
                                         request->args, request->sender);
    if (entry != NULL)
        cache_record_change(&cache->journal, (struct change){.kind = CHANGE_STORE,
                                                             .with_meta = request->with_meta,
                                                             .entry = entry,
                                                             .handle = handle,
                                                             .receivers = receivers});
    cache_release_entry(entry);
}

static void pull(struct backend *backend, struct reply_handle handle,
                 const struct pull_request *request)
{
    struct cache *cache = cache_of(backend);
    struct router *router = cache->entries.router;
    struct entry *entry = cache_find_entry(&cache->entries, request->topic, router->all->now);
    if (!broker_check_version(handle, request->topic, request->if_version,
                              entry != NULL ? entry->version : 0))
        return;
    if (entry == NULL) {
        broker_reply_nil(handle);
        return;
    }
    bool changes_disk = !request->keep && !entry->is_owned;
    if (changes_disk && !cache_reserve_change(&cache->journal)) {
        broker_refuse_for_memory(handle);
        return;
    }
    struct cached_message message = cache_read_entry(cache_retain_entry(entry), router->all->now);
    size_t receivers =
        request->quiet ? 0 : routing_deliver_pulled(router, handle.session, &message);
    if (!request->keep)
        cache_remove_entry(&cache->entries, entry);
    if (changes_disk)
        cache_record_change(&cache->journal, (struct change){.kind = CHANGE_PULL,
                                                             .with_meta = request->with_meta,
                                                             .entry = entry,
                                                             .handle = handle,
                                                             .receivers = receivers});
    else
        broker_reply_pulled(handle, &message, receivers, request->with_meta);
    cache_release_entry(entry);
}

/* Offer the entry's newest `count` messages, oldest first. This recurses 1,000 deep at most. */
static bool offer_messages(struct scan *scan, const struct entry *entry, size_t count,
                           const struct cached_message *newest)
{
    if (count > 1 && entry->older != NULL && !offer_messages(scan, entry->older, count - 1, newest))
        return false;
    struct cached_message message = cache_read_entry(entry, NEVER);
    message.ttl_ms = newest->ttl_ms;
    return scan->offer(scan, &message);
}

struct span cache_offer_entries(struct backend *backend, struct scan *scan, struct span after,
                                struct span end)
{
    const struct cache *cache = cache_of(backend);
    struct sessions *all = cache->entries.router->all;
    const struct index *index = &cache->entries.by_topic;

    for (struct index_node *node = pattern_walk_after(index, after, scan->pattern);
         node != NULL && (end.size == 0 || span_compare(node->name, end) <= 0);
         node = pattern_walk_next(index, node, scan->pattern)) {
        const struct entry *entry = CONTAINER_OF(node, struct entry, by_topic);
        session_spend_work(all, WORK_OF_UPDATE / 4 + node->name.size / BYTES_MATCHED_PER_WORK);
        if (entry->expiry > all->now && crier_pattern_covers(scan->pattern, node->name)) {
            struct cached_message newest = cache_read_entry(entry, all->now);
            if (!offer_messages(scan, entry, scan->history, &newest))
                return node->name;
        }
        if (!session_has_work_left(all))
            return node->name;
    }
    return span_of("");
}

static void scan_slice(struct backend *backend, struct scan *scan)
{
    scan->end_slice(scan, cache_offer_entries(backend, scan, scan->after, span_of("")));
}

static bool remove_owned(struct backend *backend, struct reply_handle owner)
{
    struct session *session = owner.session;
    for (struct entry *entry = cache_next_owned(session, NULL), *next; entry != NULL;
         entry = next) {
        if (session->state == SESSION_ENDED && !session_has_work_left(session->all))
            return false;
        next = cache_next_owned(session, entry);
        if (!broker_may_own(owner, cache_entry_topic(entry)))
            remove_for_good(cache_of(backend), entry);
    }
    return true;
}

static struct backend_status report_status(const struct backend *backend)
{
    const struct cache *cache = cache_of(backend);
    const struct journal *journal = &cache->journal;
    return (struct backend_status){
        .cached = cache->entries.count,
        .cache_bytes = cache->entries.bytes,
        .memory_bytes = journal->bytes + (journal->disk != NULL ? journal->disk->memory_bytes : 0),
        .is_busy = journal->bytes > 0,
    };
}

void cache_init(struct cache *cache, struct router *router, uint64_t (*wall_clock)(void))
{
    *cache = (struct cache){
        .backend = {.store = store,
                    .pull = pull,
                    .scan = scan_slice,
                    .remove_owned = remove_owned,
                    .status = report_status},
        .entries = {.router = router, .senders.all = router->all},
        .wall_clock = wall_clock,
    };
    cache_init_journal(&cache->journal, router->all, &cache->entries);
}

void cache_free(struct cache *cache)
{
    cache_free_journal(&cache->journal);
    cache_clear_entries(&cache->entries);
}

bool cache_load_row(struct cache *cache, const struct disk_row *row)
{
    struct cached_message message = {.topic = row->topic, .args = row->args, .stamp = row->stamp};
    struct entry *entry = cache_new_entry(&cache->entries, &message, row->expiry);
    if (entry == NULL)
        return false;
    cache_put_entry(&cache->entries, entry, NULL, CRIER_MAX_HISTORY - 1, NULL);
    cache_release_entry(entry);
    cache_raise_version_floor(&cache->journal, row->stamp.version + 1);
    return true;
}

instant cache_run(struct cache *cache)
{
    struct sessions *all = cache->entries.router->all;
    struct entry *entry;
    while (session_has_work_left(all) &&
           (entry = cache_next_expired(&cache->entries, all->now)) != NULL)
        remove_for_good(cache, entry);
    return earlier(cache_flush_journal(&cache->journal), timers_next(&cache->entries.expiries));
}
