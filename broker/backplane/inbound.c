/*
 * inbound.c - delivering what other brokers publish.
 *
 * An envelope comes once for each of this broker's channels that it matches. One script publishes
 * all the copies, so they are neighbours on the feed, and only the last postmark need be kept.
 */
#include "broker/backplane/inbound.h"

#include "broker/backplane/state.h"
#include "broker/core/outbox.h"

void inbound_report_gap(struct broker *broker)
{
    for (struct session *session = roster_first(&broker->roster); session != NULL;
         session = roster_next(session)) {
        if (session->subscription_count > 0)
            outbox_report_unknown_gap(broker, session);
    }
}

size_t inbound_deliver_entry(struct ticket from, const struct envelope *entry)
{
    snapshots_amend(backplane_of(from.broker), entry);
    if (from.session != NULL && from.session->state != SESSION_LIVE)
        from.session = NULL;

    bool live = entry->kind == ENVELOPE_ANNOUNCED;
    struct run run =
        run_of_one(from, live ? CRIER_OP_DISPATCH : CRIER_OP_CACHE, entry->topic, entry->args);
    if (entry->args.size == 0)
        run.frames.size = 0;
    return live ? deliver_live(from.broker, &run) : deliver(from.broker, &run);
}

static void deliver_envelope(struct broker *broker, const struct envelope *envelope)
{
    if (envelope->kind == ENVELOPE_DISPATCHED) {
        struct run run = {
            .name = envelope->topic,
            .topic = topics_open(&broker->router.topics, envelope->topic),
            .frames = envelope->frames,
            .count = envelope->count,
        };
        deliver_live(broker, &run);
    } else if (envelope->kind == ENVELOPE_MISSED) {
        log_line(broker->logger, LOG_LEVEL_WARNING,
                 "another broker lost touch with the back plane: subscribers get a GAP");
        inbound_report_gap(broker);
    } else {
        inbound_deliver_entry((struct ticket){.broker = broker}, envelope);
    }
}

/* False if the bytes are no envelope. */
static bool open_envelope(struct backplane *backplane, struct span bytes)
{
    struct postmark postmark, last = backplane->last_heard;
    if (!envelope_take_postmark(&postmark, &bytes))
        return false;
    if (postmark.origin == backplane->own.origin ||
        (postmark.origin == last.origin && postmark.serial == last.serial))
        return true;
    backplane->last_heard = postmark;

    struct envelope envelope;
    if (!envelope_read(&envelope, bytes, backplane->broker->limits.max_frame))
        return false;
    deliver_envelope(backplane->broker, &envelope);
    return true;
}

static void report_junk(struct backplane *backplane, struct span channel)
{
    if (!backplane->told_of_junk)
        log_line(backplane->broker->logger, LOG_LEVEL_WARNING,
                 "ignoring what is not a broker's message, first seen on Redis's channel %.*s",
                 SPAN_ARG(channel));
    backplane->told_of_junk = true;
}

bool inbound_read(struct backplane *backplane)
{
    struct uplink *uplink = &backplane->uplink;
    const redisReply *reply;
    while ((reply = uplink_peek(uplink, &uplink->feed)) != NULL) {
        struct span channel = redis_text(redis_element(reply, 1));
        struct span payload = redis_text(redis_element(reply, 2));
        if (!span_is(redis_text(redis_element(reply, 0)), "message"))
            uplink->feed_answered++;
        else if (payload.size == 0 && span_is(channel, backplane->names.inbox))
            return true;
        else if (!open_envelope(backplane, payload))
            report_junk(backplane, channel);
        redis_pop(&uplink->feed);
    }
    return false;
}
