/*
 * reply.h - answering a request, now or later.
 */
#ifndef CRIER_BROKER_REPLY_H
#define CRIER_BROKER_REPLY_H

#include "broker/core/session.h"
#include "proto/buffer.h"

/* Who asked. Every function here takes one with no session (a will's), or whose session ended. */
struct ticket {
    struct broker *broker;
    struct session *session;
    uint32_t id;
};

/* To answer after the handler has returned: keep the ticket, reply, then give it back. */
void ticket_keep(struct ticket ticket);
void ticket_give_back(struct ticket ticket);

/* Read no more from the session until all of its kept tickets are back. */
void ticket_pause(struct ticket ticket);

/* An OK whose result the caller packs into the buffer. No OK is sent for id 0. */
struct crier_buffer *reply_begin(struct ticket ticket);
void reply_end(struct ticket ticket);

void reply_nil(struct ticket ticket);
void reply_count(struct ticket ticket, uint64_t count);
void reply_pulled(struct ticket ticket, struct span args, uint64_t receivers);

/* An OK that comes after every message that is due to the session, as PING's does. */
void reply_barrier(struct ticket ticket);

/* Send an ERROR, which closes a session that has not been greeted. Returns false. */
__attribute__((format(printf, 3, 4))) bool refuse(struct ticket ticket, enum fault fault,
                                                  const char *format, ...);
bool refuse_for_memory(struct ticket ticket);

/* An ERROR frame, in the broker's `frame` buffer. */
struct span error_frame(struct broker *broker, uint32_t id, enum fault fault, const char *cause);

#endif
