/*
 * ops.h - the operations of the protocol. Each is a handler, in a file op_*.c, and a row in ops.c.
 */
#ifndef CRIER_BROKER_OPS_H
#define CRIER_BROKER_OPS_H

#include "broker/core/request.h"

/* Carry out the checked frame at the front of `input`. Returns how much of `input` is used up. */
size_t ops_run(struct broker *broker, struct session *session, const struct crier_frame *frame,
               struct span input);

void op_hello(struct request *request);
void op_subscribe(struct request *request);
void op_unsubscribe(struct request *request);
void op_dispatch(struct request *request);
void op_cache(struct request *request);
void op_pull(struct request *request);
void op_inspect(struct request *request);
void op_ping(struct request *request);
void op_ack(struct request *request);
void op_bye(struct request *request);

#endif
