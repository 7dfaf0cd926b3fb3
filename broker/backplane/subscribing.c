/*
 * subscribing.c - answering SUBSCRIBE, and its replay.
 */
#include "broker/backplane/subscribing.h"

#include "broker/backplane/interests.h"
#include "broker/backplane/slice.h"
#include "broker/backplane/state.h"
#include "broker/core/outbox.h"
#include "broker/core/subscribe.h"

#include <stdlib.h>

/* Each may grow to a backlog's size, and each is tried against every change. Others wait. */
enum {
    MAX_READING = 16
};

struct snapshot {
    TAILQ_ENTRY(snapshot) links;
    struct ticket ticket;
    struct subscribe_request request;
    bool latest;
    bool failed; /* Memory ran out. */
    struct cache entries;
    struct span end; /* The last topic that was looked at. */
    uint8_t end_bytes[CRIER_MAX_TOPIC], pattern[];
};

static call_done on_slice;

void snapshots_init(struct snapshots *snapshots)
{
    TAILQ_INIT(&snapshots->reading);
    TAILQ_INIT(&snapshots->waiting);
}

static void put(struct snapshot *snapshot, struct span topic, struct span args, uint64_t ttl_ms)
{
    instant expiry = ttl_ms > 0 ? after_ms(snapshot->ticket.broker->now, ttl_ms) : NEVER;
    struct entry *entry = entry_new(topic, args, expiry);
    if (entry != NULL)
        cache_put(&snapshot->entries, entry);
    snapshot->failed |= entry == NULL;
    entry_release(entry);
}

void snapshots_amend(struct backplane *backplane, const struct envelope *entry)
{
    struct snapshot *snapshot;
    TAILQ_FOREACH (snapshot, &backplane->snapshots.reading, links) {
        if (span_compare(entry->topic, snapshot->end) > 0 ||
            !crier_pattern_covers(snapshot->request.pattern, entry->topic))
            continue;
        struct entry *old = cache_find(&snapshot->entries, entry->topic, backplane->broker->now);
        if (entry->kind != ENVELOPE_PULLED && entry->args.size > 0)
            put(snapshot, entry->topic, entry->args, entry->ttl_ms);
        else if (old != NULL)
            cache_remove(&snapshot->entries, old);
    }
}

/* Its frames would be larger still. */
static bool is_too_large(const struct snapshot *snapshot)
{
    const struct cache *entries = &snapshot->entries;
    return entries->bytes - entries->count * sizeof(struct entry) >
           snapshot->ticket.broker->limits.max_backlog;
}

static void send_replay(struct snapshot *snapshot)
{
    struct ticket ticket = snapshot->ticket;
    instant now = ticket.broker->now;
    struct replay replay = {.too_large = is_too_large(snapshot)};
    for (struct index_node *node = index_first(&snapshot->entries.entries);
         node != NULL && !replay.too_large; node = index_next(node)) {
        const struct entry *entry = CONTAINER_OF(node, struct entry, by_topic);
        if (entry->expiry > now)
            replay_add(&replay, ticket, node->name, entry_args(entry), entry_ttl_ms(entry, now));
    }
    subscribe_finish(ticket, &snapshot->request, &replay);
}

static void begin_subscription(struct snapshot *snapshot)
{
    struct ticket ticket = snapshot->ticket;
    struct span pattern = snapshot->request.pattern;
    if (!user_may_read(ticket.session->user, pattern)) { /* The users were reloaded meanwhile. */
        refuse(ticket, FAULT_DENIED, "this user may no longer read %.*s", SPAN_ARG(pattern));
        return;
    }
    struct subscription *subscription = router_find(ticket.session, pattern);
    if (subscription == NULL && !snapshot->failed)
        subscription = subscribe_add(ticket.broker, ticket.session, pattern);
    if (subscription == NULL || snapshot->failed) {
        refuse_for_memory(ticket);
        return;
    }
    outbox_catch_up(ticket.broker, ticket.session);
    router_set_latest(&ticket.broker->router, subscription, snapshot->latest);
    send_replay(snapshot);
}

static void discard(struct backplane *backplane, struct snapshot *snapshot)
{
    interests_remove(backplane, snapshot->request.pattern);
    cache_clear(&snapshot->entries);
    ticket_give_back(snapshot->ticket);
    free(snapshot);
}

/* If that fails, the request is refused. */
static bool ask(struct backplane *backplane, struct snapshot *snapshot)
{
    struct slice_request request = {.pattern = snapshot->request.pattern, .after = snapshot->end};
    return backplane_admits(snapshot->ticket) &&
           (slice_ask(backplane, &request, on_slice, snapshot) ||
            refuse_for_memory(snapshot->ticket));
}

static void start_waiting(struct backplane *backplane)
{
    struct snapshots *all = &backplane->snapshots;
    for (struct snapshot *snapshot = TAILQ_FIRST(&all->waiting), *next;
         snapshot != NULL && all->reading_count < MAX_READING; snapshot = next) {
        next = TAILQ_NEXT(snapshot, links);
        TAILQ_REMOVE(&all->waiting, snapshot, links);
        if (ask(backplane, snapshot)) {
            TAILQ_INSERT_TAIL(&all->reading, snapshot, links);
            all->reading_count++;
        } else {
            discard(backplane, snapshot);
        }
    }
}

/* Returns whether another slice was asked for; if not, the request is answered. */
static bool take_slice(struct backplane *backplane, struct snapshot *snapshot,
                       const redisReply *slice)
{
    struct slice_row row;
    for (size_t i = 0; slice_row(&row, slice, i); i++) {
        if (!message_is_sound(row.topic, row.args, backplane->broker->limits.max_frame)) {
            refuse_for_junk(snapshot->ticket, row.topic);
            return false;
        }
        put(snapshot, row.topic, row.args, row.ttl_ms);
    }
    snapshot->end = span_copy(snapshot->end_bytes, slice_end(slice));
    if (snapshot->end.size > 0 && !is_too_large(snapshot))
        return ask(backplane, snapshot);
    begin_subscription(snapshot);
    return false;
}

static void on_slice(struct backplane *backplane, void *context, const redisReply *slice)
{
    struct snapshot *snapshot = context;
    if (slice == NULL)
        refuse_for_outage(snapshot->ticket);
    else if (snapshot->ticket.session->state == SESSION_LIVE &&
             take_slice(backplane, snapshot, slice))
        return;
    TAILQ_REMOVE(&backplane->snapshots.reading, snapshot, links);
    backplane->snapshots.reading_count--;
    discard(backplane, snapshot);
    start_waiting(backplane);
}

static void answer_with_replay(struct ticket ticket, const struct subscribe_request *request)
{
    struct backplane *backplane = backplane_of(ticket.broker);
    struct snapshot *snapshot = calloc(1, sizeof(*snapshot) + request->pattern.size);
    if (snapshot == NULL || !interests_add(backplane, request->pattern)) {
        free(snapshot);
        subscribe_undo(ticket, request);
        refuse_for_memory(ticket);
        return;
    }
    snapshot->ticket = ticket;
    snapshot->request = *request;
    snapshot->request.pattern = span_copy(snapshot->pattern, request->pattern);
    snapshot->latest = router_find(ticket.session, request->pattern)->latest;
    subscribe_undo(ticket, request);

    ticket_keep(ticket);
    ticket_pause(ticket);
    TAILQ_INSERT_TAIL(&backplane->snapshots.waiting, snapshot, links);
    start_waiting(backplane);
}

/* Or the uplink failed: then it is in force here, and a GAP will tell when it is everywhere. */
static void answer_in_force(struct ticket ticket)
{
    reply_count(ticket, 0);
}

void subscribing_answer(struct ticket ticket, const struct subscribe_request *request)
{
    const struct backplane *backplane = backplane_of(ticket.broker);
    if (request->replay) {
        answer_with_replay(ticket, request);
    } else if (backplane->uplink.stage != UPLINK_OPEN) {
        answer_in_force(ticket);
    } else if (!calls_wait(ticket, answer_in_force)) {
        subscribe_undo(ticket, request);
        refuse_for_memory(ticket);
    } else if (outbound_is_behind(backplane)) {
        /* Otherwise the client is read on, so that a thousand subscriptions cost one round trip. */
        ticket_pause(ticket);
    }
}
