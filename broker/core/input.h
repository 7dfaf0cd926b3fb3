/*
 * input.h - from the bytes of a link to its requests. The host's side of it is in link.h.
 */
#ifndef CRIER_BROKER_INPUT_H
#define CRIER_BROKER_INPUT_H

#include "broker/core/outbox.h"

static inline bool input_must_pause(const struct broker *broker, const struct link *link)
{
    const struct session *session = link->session;
    return link->held_by != NULL || session->waiting || session->doomed ||
           session->state == SESSION_ENDED || outbox_is_clogged(broker, session);
}

/* Over the memory limit too the next request waits, until the broker has shed a client. */
static inline bool input_may_go_on(const struct broker *broker, const struct link *link)
{
    return !input_must_pause(broker, link) && broker_memory(broker) <= broker->limits.max_memory;
}

/* Handle the frames that were left over when the link was paused. */
void input_resume(struct broker *broker, struct link *link);

#endif
