/*
 * subscribe.h - making and removing subscriptions, and the replay that may come with one.
 */
#ifndef CRIER_BROKER_SUBSCRIBE_H
#define CRIER_BROKER_SUBSCRIBE_H

#include "broker/core/backend.h"
#include "broker/core/subscription.h"

/* A snapshot is built whole before any of it is queued, so that a refusal leaves nothing behind. */
struct replay {
    struct crier_buffer frames;
    size_t count;
    bool too_large;
};

/* Add a cached message; `ttl_ms` is 0 if it never expires. False once there is no use in more. */
bool replay_add(struct replay *replay, struct ticket ticket, struct span topic, struct span args,
                uint64_t ttl_ms);

/* Send the replay, which may be zeroed, and the OK; or refuse one that failed. Frees its frames. */
void subscribe_finish(struct ticket ticket, const struct subscribe_request *request,
                      struct replay *replay);

/* Put the subscription back as it was before the request. The caller refuses. */
void subscribe_undo(struct ticket ticket, const struct subscribe_request *request);

/* NULL if memory is short. */
struct subscription *subscribe_add(struct broker *broker, struct session *session,
                                   struct span pattern);
void subscribe_remove(struct broker *broker, struct subscription *subscription);
void subscribe_remove_all(struct broker *broker, struct session *session);

#endif
