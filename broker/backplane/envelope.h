/*
 * envelope.h - what one broker publishes for the others.
 *
 * It is MessagePack values, back to back: origin, serial and kind, all unsigned, and then
 *
 *     DISPATCHED                frames, all on one topic, as receivers get them
 *     ANNOUNCED, PULLED, READ   topic, ttl_ms (0: never), args
 *     MISSED                    nothing
 *
 * Whoever can reach Redis can publish, so nothing in an envelope is trusted.
 */
#ifndef CRIER_BACKPLANE_ENVELOPE_H
#define CRIER_BACKPLANE_ENVELOPE_H

#include "proto/buffer.h"

enum envelope_kind {
    ENVELOPE_DISPATCHED,
    ENVELOPE_ANNOUNCED,
    ENVELOPE_PULLED,
    ENVELOPE_READ,   /* Pulled with `keep`. */
    ENVELOPE_MISSED, /* The origin could not pass some messages on. */
};

/* Tells one envelope from all others. */
struct postmark {
    uint64_t origin; /* Random, for one run of a broker. */
    uint64_t serial;
};

struct envelope {
    enum envelope_kind kind;
    struct span topic;
    struct span frames; /* DISPATCHED; empty if one of them is larger than this broker allows. */
    size_t count;
    struct span args; /* The cache's kinds; likewise empty. */
    uint64_t ttl_ms;
};

/* Append the three values that every envelope begins with, under the next serial. */
void envelope_begin(struct crier_buffer *out, struct postmark *own, enum envelope_kind kind);

/* Read in two steps, since one's own envelopes and duplicates need no more than the first. */
bool envelope_take_postmark(struct postmark *out, struct span *in);
bool envelope_read(struct envelope *out, struct span rest, size_t max_frame);

/* Whether a client of this broker could have sent these. */
bool message_is_sound(struct span topic, struct span args, size_t max_frame);

#endif
