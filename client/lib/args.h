/*
 * args.h - typed values as MessagePack, written straight into a queue.
 *
 * A frame's length comes before its values, so they are measured first, roughly and from above.
 * The length is then spelt as wide as that estimate needs, which the protocol allows.
 */
#ifndef CRIER_LIB_ARGS_H
#define CRIER_LIB_ARGS_H

#include "proto/frame.h"

#include <crier/crier.h>

struct crier_args {
    const crier_value *values;
    size_t count;
    size_t borrowed; /* The bytes that they point to: no more than their packed size. */
    size_t bound;    /* No less than it. */
};

/* Check values whose array may nest `depth` deep. Returns 0, CRIER_EINVAL or CRIER_ETOOLARGE. */
int crier_args_check(struct crier_args *out, const crier_value *values, size_t count,
                     unsigned depth);

/* Write the array to `out`, which has room for `bound` bytes. Returns its end. */
uint8_t *crier_args_pack(uint8_t *out, const struct crier_args *args);

/* A DISPATCH or CACHE. */
struct crier_letter {
    enum crier_op op;
    uint32_t id;
    struct span topic;
    struct crier_args args;
    struct span options; /* A packed map, or empty. */
};

static inline size_t crier_letter_bound(const struct crier_letter *letter)
{
    enum {
        FRAMING = 5 + 1 + 1 + 5 + 3 /* The length, and the heads of array, op, id and topic. */
    };
    return FRAMING + letter->topic.size + letter->args.bound + letter->options.size;
}

/* Write the frame to `out`. Returns its size, or 0 if its array is longer than `max_frame`. */
size_t crier_letter_pack(uint8_t *out, const struct crier_letter *letter, size_t max_frame);

#endif
