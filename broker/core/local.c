/*
 * local.c - the back end of a broker that stands alone.
 *
 * A change takes effect in memory at once, and only its reply waits for the journal.
 */
#include "broker/core/local.h"

#include "broker/core/broker.h"
#include "broker/core/candidates.h"
#include "broker/core/deliver.h"
#include "broker/core/page.h"
#include "broker/core/subscribe.h"
#include "proto/topic.h"

static void store(struct ticket ticket, const struct store_request *request)
{
    struct broker *broker = ticket.broker;
    if (!cache_has_room(&broker->cache, request->topic, request->args, broker->limits.max_cache)) {
        refuse(ticket, FAULT_FULL, "the cache is at its limit of %zu bytes, so %.*s is not stored",
               broker->limits.max_cache, SPAN_ARG(request->topic));
        return;
    }
    instant expiry = request->ttl_ms > 0 ? after_ms(broker->now, request->ttl_ms) : NEVER;
    struct entry *entry = entry_new(request->topic, request->args, expiry);
    if (entry == NULL || !journal_reserve(&broker->journal)) {
        refuse_for_memory(ticket);
    } else {
        cache_put(&broker->cache, entry);
        size_t receivers =
            request->announce ? dispatch_one(ticket, request->topic, request->args) : 0;
        journal_record(ticket, CHANGE_STORE, entry, receivers);
    }
    entry_release(entry);
}

static void pull(struct ticket ticket, const struct pull_request *request)
{
    struct broker *broker = ticket.broker;
    struct entry *entry = cache_find(&broker->cache, request->topic, broker->now);
    if (entry == NULL) {
        reply_nil(ticket);
        return;
    }
    if (!request->keep && !journal_reserve(&broker->journal)) {
        refuse_for_memory(ticket);
        return;
    }
    size_t receivers = 0;
    if (!request->quiet) {
        struct run run = run_of_one(ticket, CRIER_OP_CACHE, request->topic, entry_args(entry));
        receivers = deliver(broker, &run);
    }
    if (request->keep) {
        reply_pulled(ticket, entry_args(entry), receivers);
    } else {
        journal_record(ticket, CHANGE_PULL, entry, receivers);
        cache_remove(&broker->cache, entry);
    }
}

static void gather_replay(struct replay *replay, struct ticket ticket, struct span pattern)
{
    const struct broker *broker = ticket.broker;
    for (struct index_node *node = first_candidate(&broker->cache.entries, pattern); node != NULL;
         node = next_candidate(&broker->cache.entries, node, pattern)) {
        const struct entry *entry = CONTAINER_OF(node, struct entry, by_topic);
        if (entry->expiry > broker->now && crier_pattern_covers(pattern, node->name) &&
            !replay_add(replay, ticket, node->name, entry_args(entry),
                        entry_ttl_ms(entry, broker->now)))
            return;
    }
}

static void subscribe(struct ticket ticket, const struct subscribe_request *request)
{
    struct replay replay = {0};
    if (request->replay)
        gather_replay(&replay, ticket, request->pattern);
    subscribe_finish(ticket, request, &replay);
}

static void list(struct page *page)
{
    const struct broker *broker = page->ticket.broker;
    const struct index *entries = &broker->cache.entries;
    struct index_node *node = candidate_after(entries, page->after, page->match);
    for (; node != NULL; node = next_candidate(entries, node, page->match)) {
        const struct entry *entry = CONTAINER_OF(node, struct entry, by_topic);
        if (entry->expiry > broker->now && page_shows(page, node->name))
            page_pack_entry(page, node->name, entry_args(entry), entry_ttl_ms(entry, broker->now));
        if (!page_pass_topic(page, node->name))
            break;
    }
    page_send(page, node != NULL);
}

const struct backend local_backend = {
    .store = store,
    .pull = pull,
    .subscribe = subscribe,
    .list = list,
};

void local_expire(struct broker *broker, size_t count)
{
    struct entry *entry;
    while (count-- > 0 && (entry = cache_pop_expired(&broker->cache, broker->now)) != NULL) {
        /* If this is not recorded, the row stays on disk until the next start finds it expired. */
        if (journal_reserve(&broker->journal))
            journal_record((struct ticket){.broker = broker}, CHANGE_EXPIRE, entry, 0);
        cache_remove(&broker->cache, entry);
    }
}
