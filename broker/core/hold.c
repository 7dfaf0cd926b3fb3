/*
 * hold.c - a client that is behind stops its senders from being read.
 */
#include "broker/core/hold.h"

#include "broker/core/outbox.h"

#include <stdlib.h>

/* What a receiver must take in each max_hold_ms to go on holding. */
enum {
    MIN_PROGRESS = 256 << 10
};

struct hold {
    struct session *receiver;
    TAILQ_HEAD(, link) senders;
    struct timer timer;
    uint64_t written; /* Of the receiver's stream, when the timer was set. */
};

bool hold_is_possible(const struct broker *broker, const struct session *receiver)
{
    return broker->limits.max_hold_ms > 0 && receiver->link != NULL && receiver->wants_hold &&
           !receiver->hold_spent && (receiver->user == NULL || receiver->user->hold);
}

static void begin_period(struct broker *broker, struct hold *hold)
{
    /* A little short, so that the delay that others see, catching up included, is within the limit.
     */
    uint32_t limit_ms = broker->limits.max_hold_ms;
    hold->written = hold->receiver->stream.written;
    timers_advance(&broker->hold_timers, &hold->timer,
                   after_ms(broker->now, limit_ms - limit_ms / 32));
}

static struct hold *hold_of(struct broker *broker, struct session *receiver)
{
    if (receiver->hold != NULL)
        return receiver->hold;
    struct hold *hold = calloc(1, sizeof(*hold));
    if (hold == NULL)
        return NULL;
    hold->receiver = receiver;
    TAILQ_INIT(&hold->senders);
    begin_period(broker, hold);
    broker->total.holds++;
    return receiver->hold = hold;
}

void hold_forget(struct link *link)
{
    if (link->held_by != NULL)
        TAILQ_REMOVE(&link->held_by->senders, link, held_links);
    link->held_by = NULL;
}

void hold_sender(struct broker *broker, struct session *receiver, struct session *sender)
{
    struct link *link = sender->link;
    if (link == NULL || sender->state != SESSION_LIVE || !hold_is_possible(broker, receiver))
        return;
    /* Its period begins even if the sender waits for another, so stalled clients time out together.
     */
    struct hold *hold = hold_of(broker, receiver);
    if (hold == NULL || (link->held_by != NULL &&
                         outbox_backlog(link->held_by->receiver) >= outbox_backlog(receiver)))
        return;
    hold_forget(link);
    link->held_by = hold;
    TAILQ_INSERT_TAIL(&hold->senders, link, held_links);
}

void hold_release(struct broker *broker, struct session *receiver)
{
    struct hold *hold = receiver->hold;
    if (hold == NULL)
        return;
    struct link *link;
    TAILQ_FOREACH (link, &hold->senders, held_links) {
        link->held_by = NULL;
        link_wake(broker, link);
    }
    timers_cancel(&broker->hold_timers, &hold->timer);
    receiver->hold = NULL;
    free(hold);
}

void hold_on_progress(struct broker *broker, struct session *receiver)
{
    size_t backlog = outbox_backlog(receiver);
    if (backlog == 0)
        receiver->hold_spent = false;
    if (backlog <= outbox_high_water(broker) / 2)
        hold_release(broker, receiver);
}

void hold_on_timer(struct broker *broker, struct timer *timer)
{
    struct hold *hold = CONTAINER_OF(timer, struct hold, timer);
    struct session *receiver = hold->receiver;
    if (receiver->stream.written >= hold->written + MIN_PROGRESS) {
        begin_period(broker, hold);
        return;
    }
    session_log(broker, receiver, LOG_LEVEL_WARNING, "is stalled, and no longer holds its senders");
    receiver->hold_spent = true;
    hold_release(broker, receiver);
}
