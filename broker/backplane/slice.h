/*
 * slice.h - reading the cache in the order of its topics, a little at a time.
 *
 * Only the topics that begin as the pattern does are looked at. A slice may have no row, and still
 * not be the last.
 */
#ifndef CRIER_BACKPLANE_SLICE_H
#define CRIER_BACKPLANE_SLICE_H

#include "broker/backplane/calls.h"

/* Keeps a slice to about a millisecond of Redis's time. */
enum {
    MAX_SLICE_TOPICS = 256
};

struct slice_request {
    struct span pattern;
    struct span after; /* At most MAX_CURSOR bytes; empty for the first slice. */
    bool names_only;
};

struct slice_row {
    struct span topic, args;
    uint64_t ttl_ms; /* 0: never. */
};

/* As calls_run(). */
bool slice_ask(struct backplane *backplane, const struct slice_request *request, call_done *done,
               void *context);

/* What the next slice comes after; empty if this is the last. */
struct span slice_end(const redisReply *slice);

/* False past the last row. What a row holds is not checked. */
bool slice_row(struct slice_row *out, const redisReply *slice, size_t index);

#endif
