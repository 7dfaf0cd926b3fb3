/*
 * save.c - writing the sessions of a broker that has stopped, in the format of records.h.
 *
 * A large message that waits for many receivers is in memory once, so it is saved once too.
 */
#include "broker/core/ops/snapshot.h"
#include "broker/core/restart/records.h"
#include "broker/core/scheduler.h"
#include "broker/core/session/latest.h"
#include "broker/core/session/registry.h"
#include "proto/pack.h"

#include <stdlib.h>

enum {
    WRITE_SIZE = 256 << 10
};

struct saved_chunk {
    const struct crier_chunk *chunk;
    size_t number;
    struct saved_chunk *previous;
};

struct saver {
    struct sessions *all;
    struct byte_sink *sink;
    struct crier_buffer out; /* Its `failed` stands for every lack of memory. */
    struct crier_table chunks;
    struct saved_chunk *last_chunk;
};

static void flush_records(struct saver *saver)
{
    if (!saver->out.failed)
        saver->sink->write(saver->sink, crier_buffer_span(&saver->out));
    saver->out.size = 0;
}

/* Returns the buffer into which the caller packs the record's fields. */
static struct crier_buffer *begin_record(struct saver *saver, enum record kind)
{
    if (saver->out.size >= WRITE_SIZE)
        flush_records(saver);
    crier_pack_uint(&saver->out, kind);
    return &saver->out;
}

static void pack_deadline(struct saver *saver, instant due)
{
    if (due == NEVER)
        crier_pack_nil(&saver->out);
    else
        crier_pack_uint(&saver->out, due > saver->all->now ? due - saver->all->now : 0);
}

static bool is_same_chunk(const void *saved, const void *chunk)
{
    return ((const struct saved_chunk *)saved)->chunk == chunk;
}

/* Returns the chunk's number. Call this between records, since a new chunk gets one of its own. */
static size_t save_chunk(struct saver *saver, const struct crier_chunk *chunk)
{
    uintptr_t address = (uintptr_t)chunk;
    uint64_t hash = crier_hash(SPAN_OF_OBJECT(&address), 0);
    struct saved_chunk *saved = crier_table_find(&saver->chunks, hash, is_same_chunk, chunk);
    if (saved != NULL)
        return saved->number;
    size_t number = saver->chunks.count;
    if ((saved = malloc(sizeof(*saved))) == NULL || !crier_table_add(&saver->chunks, hash, saved)) {
        free(saved);
        saver->out.failed = true;
        return 0;
    }
    *saved = (struct saved_chunk){chunk, number, saver->last_chunk};
    saver->last_chunk = saved;
    crier_pack_bin(begin_record(saver, RECORD_CHUNK), crier_chunk_span(chunk));
    return number;
}

static void pack_identity(struct crier_buffer *out, const struct session *session)
{
    /* A session that began with a user keeps its account and its key if the users are removed. */
    struct span user =
        session->has_own_limits ? session_account(session)->by_name.name : span_of("");
    struct span key = session_key(session);
    crier_pack_str(out, session_name(session));
    crier_pack_str(out, key.size > 0 ? span_skip(key, user.size + 1) : key);
    crier_pack_str(out, user);
    if (user.size > 0) {
        crier_pack_uint(out, session->extras->max_frame);
        crier_pack_uint(out, session->extras->max_backlog);
    }

    const struct login *login = session_login(session);
    if (login == NULL) {
        crier_pack_nil(out);
        return;
    }
    crier_pack_bin(out, SPAN_OF_OBJECT(&login->user.digest));
    crier_pack_bin(out, login->proof.signed_text);
    crier_pack_bin(out, SPAN_OF_OBJECT(&login->proof.key));
}

static void save_session_record(struct saver *saver, const struct session *session)
{
    struct crier_buffer *out = begin_record(saver, RECORD_SESSION);
    crier_pack_bin(out, session_id(session));
    crier_pack_uint(out, session_number(session));
    pack_identity(out, session);
    crier_pack_bin(out, SPAN_OF_OBJECT(&session->address.ip));
    crier_pack_uint(out, session->address.port);
    crier_pack_uint(out, session->linger_ms);
    crier_pack_uint(out, session->idle_ms);
    crier_pack_uint(out, session->gather_ms);
    crier_pack_bool(out, session->echo);
    crier_pack_bool(out, session->wants_hold);
    crier_pack_bool(out, session_is_kicked(session));
    crier_pack_bool(out, session->closes_later);
    crier_pack_uint(out, session->dropped);
    crier_pack_uint(out, session->gap);
    crier_pack_bool(out, session->has_unknown_gap);
    pack_deadline(saver, session->timer.due);
    crier_pack_uint(out, session->stream.base);
    crier_pack_uint(out, session->stream.acknowledged);
    crier_pack_uint(out, session->stream.received);
}

static void save_output(struct saver *saver, const struct session *session)
{
    for (const struct crier_chunk *chunk = session->stream.head; chunk; chunk = chunk->next) {
        if (chunk->capacity == 0) {
            size_t number = save_chunk(saver, chunk->source);
            crier_pack_uint(begin_record(saver, RECORD_SHARED_OUTPUT), number);
        } else if (chunk->size > 0) {
            crier_pack_bin(begin_record(saver, RECORD_OUTPUT), crier_chunk_span(chunk));
        }
    }
    crier_pack_uint(begin_record(saver, RECORD_SENT), session->stream.sent);

    for (const struct latest_slot *slot = session_oldest_latest(session); slot != NULL;
         slot = TAILQ_NEXT(slot, in_order)) {
        size_t number = save_chunk(saver, slot->frame);
        struct crier_buffer *out = begin_record(saver, RECORD_LATEST);
        crier_pack_bin(out, slot->by_topic.name);
        crier_pack_bin(out, (struct span){slot->head, slot->head_size});
        crier_pack_uint(out, number);
    }
}

static struct crier_buffer *begin_message(struct saver *saver, enum record kind, struct span topic,
                                          struct span args, struct span sender)
{
    struct crier_buffer *out = begin_record(saver, kind);
    crier_pack_str(out, topic);
    crier_buffer_append(out, args);
    crier_pack_str(out, sender);
    return out;
}

static void save_will(struct saver *saver, const struct will *will)
{
    const struct store_request *message = &will->message;
    struct crier_buffer *out =
        begin_message(saver, RECORD_WILL, message->topic, message->args, message->sender);
    crier_pack_bool(out, will->is_cached);
    crier_pack_bool(out, message->announce);
    crier_pack_uint(out, message->ttl_ms);
    crier_pack_uint(out, message->history);
    crier_pack_uint(out, message->max_of_sender);
}

static void save_owned_entries(struct saver *saver, const struct session *session)
{
    for (struct entry *entry = NULL; (entry = cache_next_owned(session, entry)) != NULL;) {
        struct cached_message message = cache_read_entry(entry, NEVER);
        struct crier_buffer *out =
            begin_message(saver, RECORD_OWNED, message.topic, message.args, message.stamp.sender);
        crier_pack_uint(out, entry->version);
        crier_pack_uint(out, entry->time_ms);
        pack_deadline(saver, entry->expiry);
    }
}

static void save_subscriptions(struct saver *saver, const struct session *session)
{
    for (struct index_node *node = index_first(&session->subscriptions); node != NULL;
         node = index_next(node)) {
        const struct subscription *subscription =
            CONTAINER_OF(node, struct subscription, by_pattern);
        struct crier_buffer *out = begin_record(saver, RECORD_SUBSCRIPTION);
        crier_pack_str(out, node->name);
        crier_pack_bool(out, subscription->options.latest);
        crier_pack_bool(out, subscription->options.with_meta);
    }
}

static void save_worker(struct saver *saver, const struct worker *worker)
{
    crier_pack_uint(begin_record(saver, RECORD_WORKER), worker->last_number);
    for (struct index_node *node = index_first(&worker->services); node; node = index_next(node)) {
        const struct service *service = CONTAINER_OF(node, struct service, by_pattern);
        struct crier_buffer *out = begin_record(saver, RECORD_SERVICE);
        crier_pack_str(out, node->name);
        crier_pack_uint(out, service->concurrency);
        crier_pack_uint(out, service->answered);
    }
    for (struct index_node *node = index_first(&worker->held); node; node = index_next(node)) {
        const struct call *call = CONTAINER_OF(node, struct call, node);
        const struct service *service = call->service;
        struct crier_buffer *out = begin_record(saver, RECORD_HELD_CALL);
        crier_pack_uint(out, call->number);
        crier_pack_str(out, service->pool != NULL ? service->by_pattern.name : span_of(""));
    }
}

static void save_session(struct saver *saver, const struct session *session)
{
    save_session_record(saver, session);
    save_output(saver, session);
    save_subscriptions(saver, session);
    if (session->extras == NULL)
        return;
    if (session_will(session) != NULL)
        save_will(saver, session_will(session));
    save_owned_entries(saver, session);
    if (routing_worker_of(session) != NULL)
        save_worker(saver, routing_worker_of(session));
}

/* An account's sessions keep their order, which says whose connection has been gone longest. */
static void save_accounts(struct saver *saver)
{
    for (struct index_node *node = index_first(&saver->all->registry.accounts); node != NULL;
         node = index_next(node)) {
        const struct account *account = CONTAINER_OF(node, struct account, by_name);
        if (account->banned_until != 0) {
            crier_pack_str(begin_record(saver, RECORD_BAN), node->name);
            pack_deadline(saver, account->banned_until);
        }
        const struct session_extras *extras;
        TAILQ_FOREACH (extras, &account->sessions, in_account)
            save_session(saver, extras->session);
    }
}

static void save_tombstones(struct saver *saver)
{
    for (struct index_node *node = index_first(&saver->all->registry.tombstones); node != NULL;
         node = index_next(node)) {
        const struct tombstone *tombstone = CONTAINER_OF(node, struct tombstone, by_id);
        struct crier_buffer *out = begin_record(saver, RECORD_TOMBSTONE);
        crier_pack_bin(out, node->name);
        crier_pack_bool(out, tombstone->code == CRIER_CODE_KICKED);
        pack_deadline(saver, tombstone->timer.due);
    }
}

static void save_watches(struct saver *saver, const struct session *session)
{
    for (struct watch *watch = NULL; (watch = routing_next_watch(session, watch)) != NULL;) {
        struct crier_buffer *out = begin_record(saver, RECORD_WATCH);
        crier_pack_bin(out, session_id(session));
        crier_pack_uint(out, watch->id);
        crier_pack_str(out, routing_watch_pattern(watch));
    }
}

static void save_snapshot(struct saver *saver, const struct session *session)
{
    struct snapshot_state state;
    if (!ops_describe_snapshot(&state, session))
        return;
    struct crier_buffer *out = begin_record(saver, RECORD_SNAPSHOT);
    crier_pack_bin(out, session_id(session));
    crier_pack_uint(out, state.id);
    crier_pack_str(out, state.pattern);
    crier_pack_str(out, state.cursor);
    crier_pack_bool(out, state.is_watch);
    crier_pack_bool(out, state.replay.options.latest);
    crier_pack_bool(out, state.replay.options.with_meta);
    crier_pack_uint(out, state.replay.history);
    crier_pack_bool(out, state.replay.is_new);
    crier_pack_bool(out, state.is_complete);
    crier_pack_uint(out, state.count);
    crier_pack_uint(out, state.due_offset);
    crier_pack_uint(out, state.slice_bytes);
}

static void save_records(struct saver *saver, const struct broker *broker)
{
    struct sessions *all = saver->all;
    struct crier_buffer *out = begin_record(saver, RECORD_BEGIN);
    crier_pack_uint(out, broker->desc.wall_clock());
    crier_pack_uint(out, all->registry.last_number);
    crier_pack_uint(out, restart_digest_cache(&broker->cache.entries));

    save_tombstones(saver);
    save_accounts(saver);
    for (struct session *session = session_first(all); session; session = session_next(session)) {
        if (session->state == SESSION_LIVE && session_account(session) == NULL)
            save_session(saver, session);
    }
    for (struct session *session = session_first(all); session; session = session_next(session)) {
        if (session->state == SESSION_LIVE) {
            save_watches(saver, session);
            save_snapshot(saver, session);
        }
    }
    begin_record(saver, RECORD_END);
    flush_records(saver);
}

bool broker_save_sessions(struct broker *broker, struct byte_sink *sink)
{
    struct saver saver = {.all = &broker->all, .sink = sink};
    scheduler_begin_turn(broker);
    save_records(&saver, broker);
    bool is_saved = !saver.out.failed;

    for (struct saved_chunk *saved = saver.last_chunk, *previous; saved; saved = previous) {
        previous = saved->previous;
        free(saved);
    }
    crier_table_free(&saver.chunks);
    crier_buffer_free(&saver.out);
    return is_saved;
}
