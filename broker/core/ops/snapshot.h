/*
 * snapshot.h - a replay, or a watch's snapshot, of any size, sent as fast as the client reads it.
 *
 * The first two functions begin a job that sends the entries and then the reply. They return false,
 * having changed nothing, if memory is short.
 */
#ifndef CRIER_BROKER_SNAPSHOT_H
#define CRIER_BROKER_SNAPSHOT_H

#include "broker/core/routing/watches.h"

struct replay_request {
    struct subscription_options options; /* The subscription gets these when the replay ends. */
    uint32_t history;
    bool
        is_new; /* If the replay fails, a new subscription is removed; any other stays as it was. */
};

bool ops_begin_replay(struct router *router, struct reply_handle handle,
                      struct subscription *subscription, struct replay_request replay);

/* If the snapshot fails, the watch is removed. */
bool ops_begin_watch_snapshot(struct router *router, struct reply_handle handle,
                              struct watch *watch);

/* This is how far a snapshot has come, so that it can go on after a restart. */
struct snapshot_state {
    uint32_t id;
    struct span pattern, cursor;
    struct replay_request replay;
    bool is_watch, is_complete;
    uint64_t count, due_offset;
    size_t slice_bytes;
};

/* Returns false if the session has no snapshot under way. */
bool ops_describe_snapshot(struct snapshot_state *out, const struct session *session);

/* The session has no job, and has its subscriptions and watches. False if memory is short. */
bool ops_restore_snapshot(struct router *router, struct session *session,
                          const struct snapshot_state *state);

#endif
