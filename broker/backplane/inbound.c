/*
 * inbound.c - delivering what other brokers publish.
 *
 * An envelope comes once for each of this broker's channels that it matches. One script publishes
 * all the copies, so they are neighbours on the feed, and only the last id need be kept.
 */
#include "broker/backplane/inbound.h"

#include "broker/backplane/lease.h"
#include "broker/backplane/peer_requests.h"
#include "broker/backplane/state.h"

size_t inbound_deliver_entry(struct broker *broker, struct reply_handle from,
                             const struct envelope *entry)
{
    struct cached_message message = {
        .topic = entry->topic, .args = entry->args, .stamp = entry->stamp};
    if (entry->kind != ENVELOPE_ANNOUNCED)
        return broker_deliver_pulled(broker, from, &message);
    message.stamp.version = 0; /* An announcement is a live message, which names only its sender. */
    return broker_deliver_announced(broker, from, &message);
}

/* A change that is too large for this broker is a GAP, so no watch misses it in silence. */
static void deliver_change(struct backplane *backplane, const struct envelope *change)
{
    struct cached_message message = {
        .topic = change->topic, .args = change->args, .stamp = change->stamp};
    if (change->args.size > 0 || change->is_removal)
        broker_deliver_change(backplane->broker, &message);
    else
        report_gap(backplane);
}

static void report_loss(struct backplane *backplane, uint64_t origin)
{
    log_line(broker_logger(backplane->broker), LOG_LEVEL_WARNING, "%s: subscribers get a GAP",
             origin == ORIGIN_REDIS ? "Redis lost keys, as after an eviction or a FLUSHALL"
                                    : "another broker could not pass all of its messages on");
    report_gap(backplane);
    if (origin == ORIGIN_REDIS && backplane->lease.renewals_pending == 0)
        lease_renew(backplane); /* This broker's shapes may be among what was lost. */
}

static void deliver_envelope(struct backplane *backplane, uint64_t origin,
                             const struct envelope *envelope)
{
    struct message_batch batch = {envelope->topic, envelope->frames, envelope->count,
                                  envelope->stamp};
    if (envelope->kind == ENVELOPE_DISPATCHED)
        broker_deliver_batch(backplane->broker, &batch);
    else if (envelope->kind == ENVELOPE_MISSED)
        report_loss(backplane, origin);
    else if (envelope->kind == ENVELOPE_CHANGED)
        deliver_change(backplane, envelope);
    else
        inbound_deliver_entry(backplane->broker, (struct reply_handle){0}, envelope);
}

/* Returns false if the bytes are not a valid envelope. */
static bool receive_envelope(struct backplane *backplane, struct span bytes)
{
    struct envelope_id id, last = backplane->last_received;
    if (!envelope_take_id(&id, &bytes))
        return false;
    if (id.origin == backplane->pipeline.last_sent.origin ||
        (id.origin == last.origin && id.serial == last.serial) || envelope_is_old_copy(id, bytes))
        return true;
    backplane->last_received = id;

    struct envelope envelope;
    if (!envelope_read(&envelope, bytes, backplane->limits->max_frame))
        return false;
    if (envelope.kind == ENVELOPE_NOTICE)
        return receive_notice(backplane, id.origin, envelope.notice);
    /* A broker that has other local patterns may publish a topic that is local here. */
    if (envelope.kind == ENVELOPE_MISSED || !backend_is_local(&backplane->backend, envelope.topic))
        deliver_envelope(backplane, id.origin, &envelope);
    return true;
}

static void log_invalid_envelope(struct backplane *backplane, struct span channel)
{
    if (!backplane->logged_invalid_envelope)
        log_line(broker_logger(backplane->broker), LOG_LEVEL_WARNING,
                 "ignoring what is not a broker's message, first seen on Redis's channel %.*s",
                 SPAN_ARG(channel));
    backplane->logged_invalid_envelope = true;
}

/*
 * Messages are dropped until the back plane is up. Some channels or shapes may be missing until
 * then, and a message that follows a hole must not come before the GAP, which is sent at that
 * point.
 */
enum feed_step inbound_read_one(struct backplane *backplane)
{
    struct uplink *uplink = &backplane->uplink;
    const redisReply *reply = uplink_peek(uplink, &uplink->feed);
    if (reply == NULL)
        return FEED_EMPTY;
    struct span channel = redis_text(redis_element(reply, 1));
    struct span payload = redis_text(redis_element(reply, 2));
    if (!span_is(redis_text(redis_element(reply, 0)), "message"))
        uplink->feed_answered++;
    else if (payload.size == 0 && span_is(channel, backplane->pipeline.names.inbox))
        return FEED_AT_MARKER;
    else if (backplane->is_up && !receive_envelope(backplane, payload))
        log_invalid_envelope(backplane, channel);
    redis_pop(&uplink->feed);
    return FEED_ADVANCED;
}
