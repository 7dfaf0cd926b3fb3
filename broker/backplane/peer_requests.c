/*
 * peer_requests.c - calls and kicks, as notices.
 *
 * The core knows which peer has each call, so nothing is kept for a call here.
 */
#include "broker/backplane/peer_requests.h"

#include "broker/backplane/outbound.h"
#include "broker/backplane/served.h"
#include "broker/backplane/session_keys.h"
#include "broker/backplane/state.h"

/* ---- Calls ---- */

bool send_call_to_peer(struct backend *backend, struct remote_call *call)
{
    struct backplane *backplane = backplane_of(backend);
    struct offer *offer = peers_choose_offer(backplane, call->pattern);
    if (offer == NULL)
        return false;
    call->peer = offer->peer->inbox;
    notice_send(backplane, call->peer,
                &(struct notice){
                    .type = --offer->capacity > 0 ? NOTICE_CALL : NOTICE_LAST_CALL,
                    .serial = call->serial,
                    .amount = call->timeout_ms,
                    .name = call->pattern,
                    .topic = call->topic,
                    .sender = call->sender,
                    .body = call->args,
                });
    return true;
}

void send_outcome_to_peer(struct backend *backend, const struct call_outcome *outcome)
{
    struct backplane *backplane = backplane_of(backend);
    struct notice notice = {.type = NOTICE_OUTCOME,
                            .serial = outcome->serial,
                            .amount = outcome->result,
                            .body = outcome->body};
    struct failure failure;
    if (outcome->result == CALL_ANSWERED && !outbound_admits_request(backplane, &failure)) {
        notice.amount = CALL_REFUSED;
        notice.body = span_of("the worker answered, but its broker's back plane is too far behind");
    }
    notice_send(backplane, outcome->peer, &notice);
}

/* The outcome goes before any announcement of capacity, which the peer would otherwise undo. */
static void receive_call(struct backplane *backplane, const struct notice *notice)
{
    struct remote_call call = {
        .peer = notice->inbox,
        .serial = notice->serial,
        .pattern = notice->name,
        .topic = notice->topic,
        .args = notice->body,
        .sender = notice->sender,
        .timeout_ms = notice->amount,
    };
    struct notice outcome = {.type = NOTICE_OUTCOME, .serial = call.serial, .name = notice->name};
    if (call.topic.size + call.args.size > backplane->limits->max_frame) {
        outcome.amount = CALL_REFUSED;
        outcome.body = span_of("the call is larger than the max-frame of the worker's broker");
        notice_send(backplane, call.peer, &outcome);
    } else if (backend_is_local(&backplane->backend, call.topic)) {
        outcome.amount = CALL_REFUSED;
        outcome.body = span_of("the topic is local on the worker's broker, and not on this one");
        notice_send(backplane, call.peer, &outcome);
    } else if (!broker_take_call(backplane->broker, &call)) {
        outcome.amount = CALL_RETURNED;
        notice_send(backplane, call.peer, &outcome);
    }
    if (outcome.amount == CALL_RETURNED || notice->type == NOTICE_LAST_CALL)
        broker_await_capacity(backplane->broker, notice->name);
}

static void receive_outcome(struct backplane *backplane, const struct peer *peer,
                            const struct notice *notice)
{
    struct call_outcome outcome = {peer->inbox, notice->serial, (enum call_result)notice->amount,
                                   notice->body};
    struct offer *offer = peers_find_offer(peer, notice->name);
    if (outcome.result == CALL_RETURNED && offer != NULL)
        offer->capacity = 0;
    if (outcome.body.size > backplane->limits->max_frame) {
        outcome.result = CALL_REFUSED;
        outcome.body = span_of("the worker's answer is larger than this broker's max-frame");
    }
    broker_end_call(backplane->broker, &outcome);
}

/* ---- Kicks ---- */

struct kick {
    struct reply_handle handle;
    size_t count;
};

static void refuse_kick(struct reply_handle handle, struct failure failure)
{
    broker_refuse(handle, CRIER_CODE_UNAVAILABLE,
                  "KICK acted on this broker, but may have reached no other: %s", failure.cause);
}

static void on_kick_sent(struct backplane *backplane, void *context, const redisReply *result)
{
    struct kick *kick = context;
    if (result == NULL)
        refuse_kick(kick->handle, describe_failure(backplane, result));
    else
        broker_reply_count(kick->handle, kick->count);
    broker_release_handle(kick->handle);
    backplane_deallocate(backplane, kick, sizeof(*kick));
}

void send_kick_to_peers(struct backend *backend, struct reply_handle handle, struct span user,
                        uint64_t ban_ms, size_t count)
{
    struct backplane *backplane = backplane_of(backend);
    struct notice notice = {.type = NOTICE_KICK, .amount = ban_ms, .name = user};
    struct failure failure = {"the broker is out of memory"};
    if (!outbound_admits_request(backplane, &failure)) {
        refuse_kick(handle, failure);
        return;
    }
    /* A client that has kicked itself would be gone before Redis had answered. */
    if (broker_describe_session(backplane->broker, handle).is_kicked) {
        notice_send(backplane, ALL_PEERS, &notice);
        broker_reply_count(handle, count);
        return;
    }
    struct kick *kick = backplane_allocate(backplane, sizeof(*kick));
    if (kick == NULL || !notice_broadcast(backplane, &notice, on_kick_sent, kick)) {
        backplane_deallocate(backplane, kick, sizeof(*kick));
        refuse_kick(handle, failure);
        return;
    }
    *kick = (struct kick){handle, count};
    broker_keep_handle(handle);
    broker_pause_session(handle);
}

static void receive_kick(struct broker *broker, const struct notice *notice)
{
    size_t count;
    if (broker_kick(broker, notice->name, notice->amount, &count))
        return;
    log_line(broker_logger(broker), LOG_LEVEL_WARNING,
             "another broker banned %.*s, but this one has no space for the ban",
             SPAN_ARG(notice->name));
    broker_kick(broker, notice->name, 0, &count);
}

/* ---- All notices ---- */

bool receive_notice(struct backplane *backplane, uint64_t origin, struct span bytes)
{
    struct notice notice;
    if (!notice_read(&notice, bytes))
        return false;
    struct peer *peer = peers_greet(backplane, origin, notice.inbox);
    if (notice.type == NOTICE_KICK)
        receive_kick(backplane->broker, &notice);
    else if (notice.type == NOTICE_CALL || notice.type == NOTICE_LAST_CALL)
        receive_call(backplane, &notice);
    else if (notice.type == NOTICE_KEY_TAKEN)
        session_keys_on_taken(backplane, &notice);
    else if (notice.type == NOTICE_KEY_RELEASED)
        session_keys_on_released(backplane, &notice);
    else if (notice.type == NOTICE_REPLACED)
        broker_note_replaced(backplane->broker, notice.name, notice.amount);
    else if (peer == NULL)
        return true;
    else if (notice.type == NOTICE_OUTCOME)
        receive_outcome(backplane, peer, &notice);
    else if (notice.type == NOTICE_SERVED)
        peers_on_served(backplane, peer, notice.name, notice.amount);
    else if (notice.type == NOTICE_UNSERVED)
        peers_on_unserved(backplane, peer, notice.name);
    else if (notice.type == NOTICE_LIST)
        served_start_listing(backplane, peer);
    else if (notice.type == NOTICE_LISTED)
        peers_on_listed(backplane, peer);
    return true;
}
