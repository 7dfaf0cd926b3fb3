/*
 * snapshot.c - a replay, or a watch's snapshot, of any size, sent as fast as the client reads it.
 *
 * A snapshot is only a cursor that moves through the cache in the order of the topics. A new
 * subscription or watch is in force for the topics up to the cursor, and not yet for those beyond.
 * So on each topic the client subscribes at the moment when the cursor passes: it gets what is
 * cached then, and every message after that. Nothing has to be kept for it meanwhile.
 */
#include "broker/core/ops/snapshot.h"

#include "broker/base/minmax.h"
#include "broker/core/cache/split.h"
#include "broker/core/session/outbox.h"
#include "broker/core/session/reply.h"
#include "proto/pack.h"

enum {
    MAX_SLICE_BYTES = 256 << 10
};

struct snapshot {
    struct job job;
    struct scan scan;
    struct router *router;
    struct replay_request replay;
    bool is_watch;
    bool was_cut_short; /* The current slice ended before the back end had offered all of it. */
    bool is_complete;   /* All of it is queued, and only the reply is left. */
    uint64_t count;
    uint8_t cursor[CRIER_MAX_TOPIC], pattern[];
};

static struct snapshot *snapshot_of(struct scan *scan)
{
    return CONTAINER_OF(scan, struct snapshot, scan);
}

/* Returns the subscription or the watch; or NULL if it was revoked, or the session has ended. */
static void *find_target(const struct snapshot *snapshot)
{
    struct reply_handle handle = snapshot->scan.handle;
    if (!session_is_listening(handle))
        return NULL;
    if (snapshot->is_watch)
        return routing_find_watch(handle.session, handle.id);
    return routing_find_subscription(handle.session, snapshot->scan.pattern);
}

static void move_cursor(struct snapshot *snapshot, struct span topic)
{
    snapshot->job.cursor = snapshot->scan.after = span_copy(snapshot->cursor, topic);
}

static void fail_snapshot(struct scan *scan, enum crier_code code, const char *cause)
{
    struct snapshot *snapshot = snapshot_of(scan);
    struct reply_handle handle = scan->handle;
    void *target = find_target(snapshot);
    if (!session_is_listening(handle))
        return; /* The job is freed with its session. */
    if (target != NULL && snapshot->is_watch)
        routing_unwatch(snapshot->router, target);
    else if (target != NULL && snapshot->replay.is_new)
        routing_unsubscribe(snapshot->router, target);
    while (!session_catch_up(handle.session))
        continue;
    broker_refuse(handle, code, "%s", cause);
    session_end_job(handle.session);
}

/* A slice takes at most an eighth of the backlog's limit, and then the rest of one topic. */
static size_t slice_limit(const struct snapshot *snapshot)
{
    size_t eighth = session_max_backlog(snapshot->scan.handle.session) / 8;
    return eighth < MAX_SLICE_BYTES ? eighth : MAX_SLICE_BYTES;
}

static struct span build_frame(const struct snapshot *snapshot,
                               const struct cached_message *message)
{
    struct crier_buffer *frame = &snapshot->router->all->frame;
    bool has_meta = snapshot->is_watch || snapshot->replay.options.with_meta;
    bool has_ttl = !snapshot->is_watch && (message->ttl_ms > 0 || has_meta);
    crier_frame_begin(frame, snapshot->is_watch ? CRIER_OP_WATCH : CRIER_OP_CACHE,
                      snapshot->scan.handle.id, 2U + has_ttl + has_meta);
    crier_pack_str(frame, message->topic);
    crier_buffer_append(frame, message->args);
    if (has_ttl)
        crier_pack_uint_or_nil(frame, message->ttl_ms);
    if (has_meta)
        session_pack_stamp(frame, &message->stamp, 0);
    return crier_frame_end(frame);
}

static bool offer_message(struct scan *scan, const struct cached_message *message)
{
    struct snapshot *snapshot = snapshot_of(scan);
    struct session *session = scan->handle.session;
    if (!span_equal(message->topic, scan->after)) {
        snapshot->was_cut_short =
            snapshot->job.slice_bytes >= slice_limit(snapshot) || find_target(snapshot) == NULL;
        if (snapshot->was_cut_short)
            return false;
        move_cursor(snapshot, message->topic);
    }
    struct span frame = build_frame(snapshot, message);
    session_queue_snapshot_frame(session, message->topic, frame);
    session_spend_work(session->all, WORK_OF_UPDATE / 2);
    snapshot->count++;
    snapshot->job.slice_bytes += frame.size;
    snapshot->job.due_offset = session->stream.end;
    return true;
}

static void finish_snapshot(struct snapshot *snapshot, void *target)
{
    struct reply_handle handle = snapshot->scan.handle;
    if (snapshot->is_watch)
        ((struct watch *)target)->awaits_snapshot = false;
    else
        routing_set_options(snapshot->router, target, snapshot->replay.options);

    /* The backlog leaves out a job's slice, so a long history keeps its job until it is sent. */
    snapshot->is_complete = true;
    if (snapshot->job.slice_bytes > slice_limit(snapshot))
        return;
    if (snapshot->is_watch)
        broker_reply_nil(handle);
    else
        broker_reply_count(handle, snapshot->count);
    session_end_job(handle.session);
}

static void end_slice(struct scan *scan, struct span last)
{
    struct snapshot *snapshot = snapshot_of(scan);
    void *target = find_target(snapshot);
    if (target == NULL)
        fail_snapshot(scan, CRIER_CODE_DENIED, "this user may no longer read what it asked for");
    else if (!snapshot->was_cut_short && last.size > 0)
        move_cursor(snapshot, last);
    else if (!snapshot->was_cut_short)
        finish_snapshot(snapshot, target);
}

static void read_slice(struct job *job)
{
    struct snapshot *snapshot = CONTAINER_OF(job, struct snapshot, job);
    struct session *session = snapshot->scan.handle.session;
    if (session->connection->is_broken && session_is_resumable(session)) {
        session_wake(session); /* Its turn drops the connection, and the next one gets the rest. */
        return;
    }
    job->slice_bytes = 0;
    snapshot->was_cut_short = false;

    /* Nobody can read the rest on a broken connection, but the requests behind it still count. */
    if (snapshot->is_complete || session->connection->is_broken)
        end_slice(&snapshot->scan, span_of(""));
    else
        cache_scan(snapshot->router, &snapshot->scan);
}

static struct snapshot *begin_snapshot(struct router *router, struct reply_handle handle,
                                       struct span pattern, uint32_t history)
{
    struct snapshot *snapshot =
        session_begin_job(handle.session, sizeof(*snapshot) + pattern.size, read_slice);
    if (snapshot == NULL)
        return NULL;
    snapshot->router = router;
    snapshot->scan = (struct scan){
        .handle = handle,
        .pattern = span_copy(snapshot->pattern, pattern),
        .needs_all = true,
        .history = history,
        .offer = offer_message,
        .end_slice = end_slice,
        .fail = fail_snapshot,
    };
    return snapshot;
}

/* Keep a watch or a new subscription out of force for the topics beyond the cursor. */
static void await_snapshot(const struct snapshot *snapshot, void *target)
{
    struct subscription_options options = snapshot->replay.options;
    options.awaits_snapshot = true;
    if (snapshot->is_watch)
        ((struct watch *)target)->awaits_snapshot = true;
    else if (snapshot->replay.is_new)
        routing_set_options(snapshot->router, target, options);
}

bool ops_begin_replay(struct router *router, struct reply_handle handle,
                      struct subscription *subscription, struct replay_request replay)
{
    struct snapshot *snapshot =
        begin_snapshot(router, handle, subscription->by_pattern.name, replay.history);
    if (snapshot == NULL)
        return false;
    snapshot->replay = replay;
    await_snapshot(snapshot, subscription);
    return true;
}

bool ops_begin_watch_snapshot(struct router *router, struct reply_handle handle,
                              struct watch *watch)
{
    struct snapshot *snapshot = begin_snapshot(router, handle, routing_watch_pattern(watch), 1);
    if (snapshot == NULL)
        return false;
    snapshot->is_watch = true;
    await_snapshot(snapshot, watch);
    return true;
}

bool ops_describe_snapshot(struct snapshot_state *out, const struct session *session)
{
    if (session->job == NULL || session->job->step != read_slice)
        return false;
    const struct snapshot *snapshot = CONTAINER_OF(session->job, struct snapshot, job);
    *out = (struct snapshot_state){
        .id = snapshot->scan.handle.id,
        .pattern = snapshot->scan.pattern,
        .cursor = snapshot->job.cursor,
        .replay = snapshot->replay,
        .is_watch = snapshot->is_watch,
        .is_complete = snapshot->is_complete,
        .count = snapshot->count,
        .due_offset = snapshot->job.due_offset,
        .slice_bytes = snapshot->job.slice_bytes,
    };
    return true;
}

bool ops_restore_snapshot(struct router *router, struct session *session,
                          const struct snapshot_state *state)
{
    struct snapshot *snapshot = begin_snapshot(router, (struct reply_handle){session, state->id},
                                               state->pattern, MAX(state->replay.history, 1));
    if (snapshot == NULL)
        return false;
    move_cursor(snapshot, state->cursor);
    snapshot->replay = state->replay;
    snapshot->is_watch = state->is_watch;
    snapshot->is_complete = state->is_complete;
    snapshot->count = state->count;
    snapshot->job.due_offset = state->due_offset;
    snapshot->job.slice_bytes = state->slice_bytes;

    void *target = state->is_complete ? NULL : find_target(snapshot);
    if (target != NULL)
        await_snapshot(snapshot, target);
    return true;
}
