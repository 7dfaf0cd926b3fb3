/*
 * load.h - the senders and receivers of crier bench, all in this one thread.
 *
 * A message is [stamp, bytes]. The stamp names its sender and its number, from which a receiver
 * knows what the bytes must be, and whether a message is missing, repeated or out of turn.
 */
#ifndef CRIER_CLI_LOAD_H
#define CRIER_CLI_LOAD_H

#include "client/cli/command.h"

#define LOAD_MAX_CLIENTS 1000 /* Of each kind. */

struct load_desc {
    uint64_t senders, receivers, size;
    const char *topic;
    bool no_resume;
};

/* Connect them all, and subscribe the receivers. NULL after saying why not. */
struct load *load_open(const struct load_desc *desc);
void load_close(struct load *load);

/* These return false after saying what went wrong. */
bool load_flood(struct load *load);    /* Send a batch if there is room, and take what has come. */
bool load_send_one(struct load *load); /* From the next sender. */
bool load_drain(struct load *load);    /* Wait until every receiver has all that was sent. */

uint64_t load_sent(const struct load *load);

#endif
