/*
 * message.h - a received message: a view of bytes that are someone else's.
 */
#ifndef CRIER_LIB_MESSAGE_H
#define CRIER_LIB_MESSAGE_H

#include "proto/span.h"

#include <crier/crier.h>

struct crier_message {
    const char *topic;
    crier_origin origin;
    double ttl;
    struct span args;     /* The whole array. */
    const uint8_t *first; /* Where arg 0 begins. */
    uint32_t count;
    /* Where the last getter stopped, so that reading all the args in order takes one pass. */
    uint32_t next_index;
    const uint8_t *next;
};

/* `args` must be one well-formed value. False if that is not an array. */
bool crier_message_init(struct crier_message *out, const char *topic, struct span args,
                        crier_origin origin);

#endif
