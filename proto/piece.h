/*
 * piece.h - the memory that streams are made of, and the pool that recycles it.
 *
 * A piece holds whole frames, in bytes of its own or in those of another piece that it shares:
 * one copy of a large message then serves every receiver. A zeroed pool is ready for use.
 */
#ifndef CRIER_PROTO_PIECE_H
#define CRIER_PROTO_PIECE_H

#include "proto/span.h"

enum {
    CRIER_POOL_CLASSES = 15
};

struct crier_piece {
    struct crier_piece *next;
    uint32_t size, capacity;
    union {
        struct crier_piece *source; /* With no capacity: whose bytes these are. */
        size_t references;          /* With bytes of its own. */
    };
    uint8_t bytes[];
};

struct crier_pool {
    struct crier_piece *spare[CRIER_POOL_CLASSES];
    size_t spare_bytes;
    size_t used_bytes; /* By all pieces that are not spare. */
};

/* An empty piece with room for at least `capacity` bytes, or NULL. */
struct crier_piece *crier_piece_new(struct crier_pool *pool, size_t capacity);

/* A piece that holds a copy of `bytes`, or NULL. */
struct crier_piece *crier_piece_copy(struct crier_pool *pool, struct span bytes);

/* A piece that shows the bytes of `source` and keeps them alive, or NULL. */
struct crier_piece *crier_piece_share(struct crier_pool *pool, struct crier_piece *source);

/* Accepts NULL. */
void crier_piece_release(struct crier_pool *pool, struct crier_piece *piece);

/* Free the spare pieces. */
void crier_pool_trim(struct crier_pool *pool);

static inline struct span crier_piece_span(const struct crier_piece *piece)
{
    return (struct span){piece->capacity == 0 ? piece->source->bytes : piece->bytes, piece->size};
}

#endif
