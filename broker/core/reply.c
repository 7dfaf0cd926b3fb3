/*
 * reply.c - answering a request, now or later.
 */
#include "broker/core/reply.h"

#include "broker/core/outbox.h"
#include "proto/pack.h"
#include "proto/text.h"

#include <stdio.h>

/* Room for a sentence around a whole topic, within the slack that the broker's frames have. */
enum {
    MAX_CAUSE = 800
};

void ticket_keep(struct ticket ticket)
{
    if (ticket.session != NULL)
        ticket.session->tickets++;
}

void ticket_pause(struct ticket ticket)
{
    if (ticket.session != NULL && ticket.session->tickets > 0)
        ticket.session->waiting = true;
}

void ticket_give_back(struct ticket ticket)
{
    struct session *session = ticket.session;
    if (session == NULL || --session->tickets > 0)
        return;
    if (session->waiting && session->link != NULL)
        link_wake(ticket.broker, session->link);
    session->waiting = false;
    session_collect(ticket.broker, session);
}

struct crier_buffer *reply_begin(struct ticket ticket)
{
    crier_frame_begin(&ticket.broker->frame, CRIER_OP_OK, ticket.id, 1);
    return &ticket.broker->frame;
}

void reply_end(struct ticket ticket)
{
    if (ticket.session != NULL && ticket.id != 0)
        outbox_reply(ticket.broker, ticket.session, crier_frame_end(&ticket.broker->frame));
}

void reply_nil(struct ticket ticket)
{
    crier_pack_nil(reply_begin(ticket));
    reply_end(ticket);
}

void reply_count(struct ticket ticket, uint64_t count)
{
    crier_pack_uint(reply_begin(ticket), count);
    reply_end(ticket);
}

void reply_pulled(struct ticket ticket, struct span args, uint64_t receivers)
{
    struct crier_buffer *result = reply_begin(ticket);
    crier_pack_map(result, 2);
    crier_pack_key(result, "args");
    crier_buffer_append(result, args);
    crier_pack_uint_pair(result, "receivers", receivers);
    reply_end(ticket);
}

void reply_barrier(struct ticket ticket)
{
    if (ticket.id == 0 || ticket.session->state != SESSION_LIVE)
        return;
    outbox_catch_up(ticket.broker, ticket.session);
    reply_nil(ticket);
}

struct span error_frame(struct broker *broker, uint32_t id, enum fault fault, const char *cause)
{
    crier_frame_begin(&broker->frame, CRIER_OP_ERROR, id, 2);
    crier_pack_str(&broker->frame, span_of(fault_code(fault)));
    crier_pack_str(&broker->frame, span_of(cause));
    return crier_frame_end(&broker->frame);
}

bool refuse(struct ticket ticket, enum fault fault, const char *format, ...)
{
    char raw[MAX_CAUSE], cause[MAX_CAUSE];
    va_list args;
    va_start(args, format);
    vsnprintf(raw, sizeof(raw), format, args);
    va_end(args);
    crier_text_copy(cause, sizeof(cause), span_of(raw)); /* It may quote what was wrong. */

    struct broker *broker = ticket.broker;
    struct session *session = ticket.session;
    if (session == NULL) {
        log_line(broker->logger, LOG_LEVEL_WARNING, "a will failed: %s", cause);
    } else if (session->state == SESSION_GREETING) {
        session_fail(broker, session, ticket.id, fault, cause);
    } else {
        broker->total.refused++;
        session_log(broker, session, fault == FAULT_DENIED ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG,
                    "refused: %s: %s", fault_code(fault), cause);
        outbox_reply(broker, session, error_frame(broker, ticket.id, fault, cause));
    }
    return false;
}

bool refuse_for_memory(struct ticket ticket)
{
    return refuse(ticket, FAULT_FULL, "the broker is out of memory");
}
