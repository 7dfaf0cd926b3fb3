/*
 * inbound.h - from the feed to this broker's clients.
 */
#ifndef CRIER_BACKPLANE_INBOUND_H
#define CRIER_BACKPLANE_INBOUND_H

#include "broker/backplane/envelope.h"
#include "broker/core/reply.h"

struct backplane;

/* Deliver what has come, up to the next mark (calls.h). Returns whether the feed is at one. */
bool inbound_read(struct backplane *backplane);

/* Deliver what was announced, pulled or read, here or elsewhere. Returns its receivers. */
size_t inbound_deliver_entry(struct ticket from, const struct envelope *entry);

/* Give every client that has a subscription a GAP of nil. */
void inbound_report_gap(struct broker *broker);

#endif
