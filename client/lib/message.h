/*
 * message.h - a received message: a view of bytes that are someone else's.
 */
#ifndef CRIER_LIB_MESSAGE_H
#define CRIER_LIB_MESSAGE_H

#include "proto/scan.h"

#include <crier/crier.h>

/*
 * The commonest spellings, which we read in line from bytes that were scanned on arrival. That
 * saves a third of the instructions that it takes to handle a small message.
 */
enum {
    CRIER_LAST_FIXINT = 0x7f,
    CRIER_FIXARRAY = 0x90,
    CRIER_FIXARRAY_COUNT = 0x0f,
    CRIER_FIXSTR = 0xa0,
    CRIER_FIXSTR_SIZE = 0x1f,
    CRIER_FLOAT_32 = 0xca,
    CRIER_UINT_32 = 0xce
};

static inline bool crier_is_fixstr(struct span *out, const uint8_t *value)
{
    *out = (struct span){value + 1, value[0] & CRIER_FIXSTR_SIZE};
    return (value[0] & ~CRIER_FIXSTR_SIZE) == CRIER_FIXSTR;
}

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
static inline bool crier_message_init(struct crier_message *out, const char *topic,
                                      struct span args, crier_origin origin)
{
    *out = (struct crier_message){.topic = topic, .origin = origin, .args = args};
    if ((args.data[0] & ~CRIER_FIXARRAY_COUNT) == CRIER_FIXARRAY) {
        out->count = args.data[0] & CRIER_FIXARRAY_COUNT;
        args = span_skip(args, 1);
    } else {
        struct span elements = args; /* A copy, so that `args` can stay in registers. */
        if (!crier_take_array(&out->count, &elements))
            return false;
        args = elements;
    }
    out->first = out->next = args.data;
    return true;
}

#endif
