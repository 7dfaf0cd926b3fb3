/*
 * restore.c - carrying on with the sessions that an earlier broker saved.
 *
 * Each session comes back as it was, whatever the present limits, since a lower limit only refuses
 * more. It is then checked against the present users, as in a reload. Either every record is
 * restored or no session is: a session that lacked a part would resume and miss messages silently.
 *
 * A function that restores a record returns false if the record is malformed, or memory is short.
 */
#include "broker/base/minmax.h"
#include "broker/core/ops/rights.h"
#include "broker/core/ops/snapshot.h"
#include "broker/core/restart/fields.h"
#include "broker/core/restart/records.h"
#include "broker/core/scheduler.h"
#include "broker/core/session/lifecycle.h"
#include "broker/core/session/memory.h"
#include "broker/core/session/outbox.h"
#include "broker/core/session/registry.h"
#include "broker/core/stopping.h"

/* No offset or duration is larger than this, so that adding to one cannot overflow. */
#define MAX_COUNT (UINT64_C(1) << 60)
#define MAX_LINGER_OR_BAN_US (UINT32_MAX * UINT64_C(1000))
#define MAX_SESSION_NUMBER (UINT64_C(1) << (8 * SESSION_NUMBER_SIZE - 1))

struct restorer {
    struct broker *broker;
    struct sessions *all;
    struct fields fields;
    uint64_t down_us; /* This long has passed since the sessions were saved. */
    uint64_t last_number;
    bool cache_differs;
    struct session *session;    /* The last session, or NULL. */
    struct crier_buffer chunks; /* This is an array of pointers, each of which is a reference. */
};

static instant take_deadline(struct restorer *restorer, uint64_t max_us)
{
    uint64_t left_us = fields_take_uint(&restorer->fields, max_us);
    return left_us > restorer->down_us ? restorer->all->now + left_us - restorer->down_us : AT_ONCE;
}

static bool restore_beginning(struct restorer *restorer)
{
    struct fields *fields = &restorer->fields;
    uint64_t saved_at = fields_take_uint(fields, UINT64_MAX);
    uint64_t now = restorer->broker->desc.wall_clock();
    restorer->down_us = now > saved_at ? now - saved_at : 0;
    restorer->last_number = fields_take_uint(fields, MAX_SESSION_NUMBER);
    restorer->cache_differs = fields_take_uint(fields, UINT64_MAX) !=
                              restart_digest_cache(&restorer->broker->cache.entries);
    return !fields->is_malformed;
}

static bool restore_ban(struct restorer *restorer)
{
    struct sessions *all = restorer->all;
    struct span user = fields_take_name(&restorer->fields);
    instant end = take_deadline(restorer, MAX_LINGER_OR_BAN_US);
    if (restorer->fields.is_malformed || end <= all->now)
        return !restorer->fields.is_malformed;
    struct account *account = session_open_account(all, user);
    bool is_banned = account != NULL && session_set_ban(all, account, (end - all->now) / 1000);
    session_release_account(all, account);
    return is_banned;
}

static bool restore_tombstone(struct restorer *restorer)
{
    struct fields *fields = &restorer->fields;
    struct span id = fields_take_bytes(fields);
    enum crier_code code = fields_take_bool(fields) ? CRIER_CODE_KICKED : CRIER_CODE_REPLACED;
    instant end = take_deadline(restorer, MAX_LINGER_OR_BAN_US);
    return fields_require(fields,
                          id.size == CRIER_SESSION_ID_SIZE &&
                              session_find_tombstone(restorer->all, id) == CRIER_CODE_UNKNOWN) &&
           (end <= restorer->all->now || session_put_tombstone(restorer->all, id, code, end));
}

/* ---- Shared chunks ---- */

static size_t count_chunks(const struct restorer *restorer)
{
    return restorer->chunks.size / sizeof(struct crier_chunk *);
}

static struct crier_chunk *chunk_at(const struct restorer *restorer, size_t number)
{
    return ((struct crier_chunk **)(void *)restorer->chunks.data)[number];
}

static bool restore_chunk(struct restorer *restorer)
{
    struct span bytes = fields_take_bytes(&restorer->fields);
    if (!fields_require(&restorer->fields, bytes.size > 0) ||
        crier_buffer_reserve(&restorer->chunks, sizeof(struct crier_chunk *)) == NULL)
        return false;
    struct crier_chunk *chunk = crier_chunk_copy(&restorer->all->pool, bytes);
    if (chunk != NULL)
        crier_buffer_append(&restorer->chunks,
                            (struct span){(const uint8_t *)&chunk, sizeof(struct crier_chunk *)});
    return chunk != NULL;
}

/* Returns NULL if anything is malformed. */
static struct crier_chunk *take_chunk(struct restorer *restorer)
{
    size_t number = (size_t)fields_take_uint(&restorer->fields, SIZE_MAX);
    return fields_require(&restorer->fields, number < count_chunks(restorer))
               ? chunk_at(restorer, number)
               : NULL;
}

/* ---- A session ---- */

/* The session gets a login that has its token's proof, and no rules or limits yet. */
static bool restore_identity(struct fields *fields, struct session *session)
{
    const struct limits *limits = &session->all->limits;
    struct span name = fields_take_name(fields);
    struct span key = fields_take_name(fields);
    struct span user = fields_take_name(fields);
    uint64_t max_frame = user.size > 0 ? fields_take_uint(fields, UINT64_MAX) : 0;
    uint64_t max_backlog = user.size > 0 ? fields_take_uint(fields, UINT64_MAX) : 0;

    char user_name[CRIER_MAX_NAME + 1] = "";
    span_copy(user_name, user);
    struct user_desc desc = {.name = user_name};
    struct token_proof proof = {0};
    bool has_token = !crier_take_nil(&fields->rest);
    if (has_token) {
        fields_take_into(&desc.digest, sizeof(desc.digest), fields);
        proof.signed_text = fields_take_bytes(fields);
        fields_take_into(&proof.key, sizeof(proof.key), fields);
    }
    if (!fields_require(fields, user.size > 0 || !has_token))
        return false;
    if (user.size == 0)
        return session_set_name(session, name, key);

    session_set_login(session, auth_new_login(&desc, &proof));
    if (session->user == NULL || !session_set_name(session, name, key))
        return false;
    if (!has_token)
        session_set_login(session, NULL);
    session->has_own_limits = true;
    session->extras->max_frame = (size_t)MIN(max_frame, limits->max_frame);
    session->extras->max_backlog = (size_t)MIN(max_backlog, limits->max_backlog);
    return true;
}

static bool restore_state(struct restorer *restorer, struct session *session)
{
    struct fields *fields = &restorer->fields;
    fields_take_into(session->address.ip, sizeof(session->address.ip), fields);
    session->address.port = (uint16_t)fields_take_uint(fields, UINT16_MAX);
    session->linger_ms = fields_take_uint32(fields);
    session->idle_ms = fields_take_uint32(fields);
    session->gather_ms = (uint8_t)fields_take_uint(fields, CRIER_MAX_GATHER_MS);
    session->echo = fields_take_bool(fields);
    session->wants_hold = fields_take_bool(fields);
    if (fields_take_bool(fields) && fields_require(fields, session->extras != NULL))
        session->extras->is_kicked = true;
    session->closes_later = fields_take_bool(fields);
    session->dropped = fields_take_uint(fields, MAX_COUNT);
    session->gap = fields_take_uint(fields, MAX_COUNT);
    session->has_unknown_gap = fields_take_bool(fields);
    instant end = take_deadline(restorer, MAX_LINGER_OR_BAN_US);
    session_set_timer(session, session->closes_later ? AT_ONCE : end);

    struct crier_stream *stream = &session->stream;
    stream->base = stream->written = stream->sent = stream->end =
        fields_take_uint(fields, MAX_COUNT);
    stream->acknowledged = fields_take_uint(fields, MAX_COUNT);
    stream->received = fields_take_uint(fields, MAX_COUNT);
    return fields_require(fields, session_is_resumable(session));
}

static bool is_number_free(const struct sessions *all, uint64_t number)
{
    uint8_t name[SESSION_NUMBER_SIZE];
    session_encode_number(name, number);
    return number > 0 && index_find(&all->registry.by_number, SPAN_OF_OBJECT(&name)) == NULL;
}

static bool restore_session(struct restorer *restorer)
{
    struct sessions *all = restorer->all;
    struct fields *fields = &restorer->fields;
    struct span id = fields_take_bytes(fields);
    uint64_t number = fields_take_uint(fields, restorer->last_number);
    if (!fields_require(fields, id.size == CRIER_SESSION_ID_SIZE &&
                                    session_find_by_id(all, id) == NULL &&
                                    is_number_free(all, number)))
        return false;

    all->registry.last_number = number - 1;
    struct session *session = restorer->session = session_new(all);
    if (session == NULL)
        return false;
    span_copy(session->id, id);
    return restore_identity(fields, session) && restore_state(restorer, session) &&
           fields_require(fields, session_find_same_key(session) == NULL) &&
           routing_reserve_receiver(&restorer->broker->router) && session_register(session);
}

/* ---- What a session has ---- */

static bool restore_output(struct restorer *restorer)
{
    struct span bytes = fields_take_bytes(&restorer->fields);
    return fields_require(&restorer->fields, bytes.size > 0) &&
           crier_stream_append(&restorer->session->stream, &restorer->all->pool, bytes);
}

static bool restore_shared_output(struct restorer *restorer)
{
    struct crier_chunk *chunk = take_chunk(restorer);
    return chunk != NULL &&
           crier_stream_share(&restorer->session->stream, &restorer->all->pool, chunk);
}

static bool restore_sent(struct restorer *restorer)
{
    struct crier_stream *stream = &restorer->session->stream;
    uint64_t sent = fields_take_uint(&restorer->fields, stream->end);
    if (!fields_require(&restorer->fields, sent >= stream->written && sent >= stream->acknowledged))
        return false;
    crier_stream_advance(stream, (size_t)(sent - stream->written));
    return true;
}

static bool restore_latest(struct restorer *restorer)
{
    struct session *session = restorer->session;
    struct span key = fields_take_bytes(&restorer->fields);
    struct span head = fields_take_bytes(&restorer->fields);
    struct crier_chunk *frame = take_chunk(restorer);
    return frame != NULL &&
           fields_require(&restorer->fields,
                          head.size <= MAX_FRAME_HEAD && !session_find_latest(session, key)) &&
           session_put_latest(session, NULL, key, head, crier_chunk_retain(frame));
}

static bool restore_will(struct restorer *restorer)
{
    struct fields *fields = &restorer->fields;
    struct store_request will = {.if_version = ANY_VERSION, .is_will = true};
    will.topic = fields_take_topic(fields);
    will.args = fields_take_args(fields);
    will.sender = fields_take_name(fields);
    bool is_cached = fields_take_bool(fields);
    will.announce = fields_take_bool(fields);
    will.ttl_ms = fields_take_uint(fields, UINT64_MAX);
    will.history = fields_take_uint(fields, CRIER_MAX_HISTORY);
    will.max_of_sender = (size_t)fields_take_uint(fields, SIZE_MAX);
    return fields_require(fields, will.history > 0) &&
           session_set_will(restorer->session, &will, is_cached);
}

static bool restore_owned(struct restorer *restorer)
{
    struct fields *fields = &restorer->fields;
    struct cache *cache = &restorer->broker->cache;
    struct cached_message message = {.is_owned = true};
    message.topic = fields_take_topic(fields);
    message.args = fields_take_args(fields);
    message.stamp.sender = fields_take_name(fields);
    message.stamp.version = fields_take_uint(fields, MAX_VERSION);
    message.stamp.time_ms = fields_take_uint(fields, UINT64_MAX);
    instant expiry = crier_take_nil(&fields->rest) ? NEVER : take_deadline(restorer, MAX_COUNT);
    if (fields->is_malformed || session_open_extras(restorer->session) == NULL)
        return false;

    struct entry *entry = cache_new_entry(&cache->entries, &message, expiry);
    if (entry == NULL)
        return false;
    cache_put_entry(&cache->entries, entry, NULL, 0, restorer->session);
    cache_release_entry(entry);
    return true;
}

static bool restore_subscription(struct restorer *restorer)
{
    struct fields *fields = &restorer->fields;
    struct router *router = &restorer->broker->router;
    struct span pattern = fields_take_pattern(fields);
    struct subscription_options options = {0};
    options.latest = fields_take_bool(fields);
    options.with_meta = fields_take_bool(fields);
    if (!fields_require(fields, routing_find_subscription(restorer->session, pattern) == NULL))
        return false;
    struct subscription *subscription =
        routing_subscribe(router, (struct reply_handle){restorer->session, 0}, pattern);
    if (subscription != NULL)
        routing_set_options(router, subscription, options);
    return subscription != NULL;
}

static bool restore_worker(struct restorer *restorer)
{
    struct worker *worker = routing_open_worker(restorer->session);
    if (worker != NULL)
        worker->last_number = fields_take_uint32(&restorer->fields);
    return worker != NULL && !restorer->fields.is_malformed;
}

static bool restore_service(struct restorer *restorer)
{
    struct fields *fields = &restorer->fields;
    struct span pattern = fields_take_pattern(fields);
    uint32_t concurrency = (uint32_t)fields_take_uint(fields, CRIER_MAX_CONCURRENCY);
    uint64_t answered = fields_take_uint(fields, MAX_COUNT);
    if (!fields_require(fields, routing_find_service(restorer->session, pattern) == NULL))
        return false;
    struct service *service = routing_serve(&restorer->broker->calls.workers,
                                            (struct reply_handle){restorer->session, 0}, pattern);
    if (service == NULL)
        return false;
    service->concurrency = concurrency;
    service->answered = answered;
    return true;
}

static bool restore_held_call(struct restorer *restorer)
{
    struct fields *fields = &restorer->fields;
    struct worker *worker = routing_worker_of(restorer->session);
    uint32_t number = fields_take_uint32(fields);
    struct service *service = routing_find_service(restorer->session, fields_take_text(fields));
    return fields_require(fields, worker != NULL && !routing_find_held_call(worker, number)) &&
           routing_hold_late_call(worker, service, number);
}

static bool restore_watch(struct restorer *restorer)
{
    struct fields *fields = &restorer->fields;
    struct session *session = session_find_by_id(restorer->all, fields_take_bytes(fields));
    uint32_t id = fields_take_uint32(fields);
    struct span pattern = fields_take_pattern(fields);
    if (!fields_require(fields, session != NULL && id > 0 && !routing_find_watch(session, id)))
        return false;
    if (restorer->cache_differs)
        session_queue_unknown_gap(session);
    return routing_watch(&restorer->broker->router, (struct reply_handle){session, id}, pattern) !=
           NULL;
}

static bool restore_snapshot(struct restorer *restorer)
{
    struct fields *fields = &restorer->fields;
    struct session *session = session_find_by_id(restorer->all, fields_take_bytes(fields));
    struct snapshot_state state = {0};
    state.id = fields_take_uint32(fields);
    state.pattern = fields_take_pattern(fields);
    state.cursor = fields_take_text(fields);
    state.is_watch = fields_take_bool(fields);
    state.replay.options.latest = fields_take_bool(fields);
    state.replay.options.with_meta = fields_take_bool(fields);
    state.replay.history = (uint32_t)fields_take_uint(fields, CRIER_MAX_HISTORY);
    state.replay.is_new = fields_take_bool(fields);
    state.is_complete = fields_take_bool(fields);
    state.count = fields_take_uint(fields, MAX_COUNT);
    state.due_offset = fields_take_uint(fields, session != NULL ? session->stream.end : 0);
    state.slice_bytes = fields_take_uint32(fields);
    return fields_require(fields, session != NULL && session->job == NULL &&
                                      state.cursor.size <= CRIER_MAX_TOPIC) &&
           ops_restore_snapshot(&restorer->broker->router, session, &state);
}

/* ---- All records ---- */

static const struct {
    bool (*restore)(struct restorer *restorer);
    bool needs_session;
} records[RECORD_COUNT] = {
    [RECORD_BAN] = {restore_ban, false},
    [RECORD_TOMBSTONE] = {restore_tombstone, false},
    [RECORD_CHUNK] = {restore_chunk, false},
    [RECORD_SESSION] = {restore_session, false},
    [RECORD_OUTPUT] = {restore_output, true},
    [RECORD_SHARED_OUTPUT] = {restore_shared_output, true},
    [RECORD_SENT] = {restore_sent, true},
    [RECORD_LATEST] = {restore_latest, true},
    [RECORD_WILL] = {restore_will, true},
    [RECORD_OWNED] = {restore_owned, true},
    [RECORD_SUBSCRIPTION] = {restore_subscription, true},
    [RECORD_WORKER] = {restore_worker, true},
    [RECORD_SERVICE] = {restore_service, true},
    [RECORD_HELD_CALL] = {restore_held_call, true},
    [RECORD_WATCH] = {restore_watch, false},
    [RECORD_SNAPSHOT] = {restore_snapshot, false},
};

static bool restore_records(struct restorer *restorer)
{
    struct fields *fields = &restorer->fields;
    if (!fields_require(fields, fields_take_uint(fields, RECORD_END) == RECORD_BEGIN) ||
        !restore_beginning(restorer))
        return false;
    uint64_t kind;
    while ((kind = fields_take_uint(fields, RECORD_END)) != RECORD_END) {
        if (!fields_require(fields, records[kind].restore != NULL &&
                                        (restorer->session || !records[kind].needs_session)) ||
            !records[kind].restore(restorer))
            return false;
    }
    return fields_require(fields, fields->rest.size == 0);
}

static bool restore_without_limits(struct restorer *restorer)
{
    struct limits *limits = &restorer->all->limits, real_limits = *limits;
    limits->max_memory = SIZE_MAX;
    limits->max_subscriptions = limits->max_complex_patterns = UINT32_MAX;
    bool is_restored = restore_records(restorer);
    *limits = real_limits;
    return is_restored;
}

const char *broker_restore_sessions(struct broker *broker, struct span saved)
{
    struct sessions *all = &broker->all;
    struct restorer restorer = {.broker = broker, .all = all, .fields = {saved}};
    scheduler_begin_turn(broker);
    bool is_restored = restore_without_limits(&restorer);
    all->registry.last_number = restorer.last_number;
    for (size_t i = 0; i < count_chunks(&restorer); i++)
        crier_chunk_release(&all->pool, chunk_at(&restorer, i));
    crier_buffer_free(&restorer.chunks);
    if (!is_restored) {
        stopping_end_all_sessions(broker);
        return restorer.fields.is_malformed ? "a record is malformed" : "out of memory";
    }

    /* The users come first, since they decide whether a session that has run out has a will. */
    ops_apply_users(broker);
    struct timer *timer;
    while ((timer = timers_pop(&all->timers, all->now)) != NULL)
        session_on_timer(CONTAINER_OF(timer, struct session, timer));
    all->total.restored = all->registry.live_count;
    return NULL;
}
