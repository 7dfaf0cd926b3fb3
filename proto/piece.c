/*
 * piece.c - the memory that streams are made of, and the pool that recycles it.
 *
 * Capacities are powers of two from 16 up, so that steady traffic allocates nothing.
 * Class 0 is for the pieces that share, and have no bytes.
 */
#include "proto/piece.h"

#include <stdlib.h>

enum {
    SMALLEST = 16,
    MAX_BATCHED = 128,
    MAX_BATCH_BYTES = 64 << 10,
    MAX_SPARE_BYTES = 32 << 20
};

static size_t capacity_of(unsigned size_class)
{
    return size_class == 0 ? 0 : (size_t)SMALLEST << (size_class - 1);
}

/* CRIER_POOL_CLASSES for a piece that is too large to keep. */
static unsigned class_of(size_t capacity)
{
    if (capacity <= SMALLEST)
        return capacity > 0;
    unsigned size_class = 1 + 64 - (unsigned)__builtin_clzll((capacity - 1) / SMALLEST);
    return size_class < CRIER_POOL_CLASSES ? size_class : CRIER_POOL_CLASSES;
}

static size_t footprint(size_t capacity)
{
    return sizeof(struct crier_piece) + capacity;
}

static void keep_spare(struct crier_pool *pool, struct crier_piece *piece, unsigned size_class)
{
    piece->next = pool->spare[size_class];
    pool->spare[size_class] = piece;
    pool->spare_bytes += footprint(capacity_of(size_class));
}

/*
 * Made one at a time, the small pieces of a crowd that connects at once would lie between its
 * sessions, and leave holes that the system cannot have back: 5% of an idle broker's memory.
 */
static bool stock_up(struct crier_pool *pool, unsigned size_class)
{
    size_t bytes = footprint(capacity_of(size_class));
    size_t batch = pool->used_bytes / 2 < MAX_BATCH_BYTES ? pool->used_bytes / 2 : MAX_BATCH_BYTES;
    for (size_t count = batch / bytes; count > 0; count--) {
        struct crier_piece *piece = malloc(bytes);
        if (piece == NULL)
            return false;
        keep_spare(pool, piece, size_class);
    }
    return true;
}

static struct crier_piece *take(struct crier_pool *pool, size_t capacity)
{
    struct crier_piece *piece = NULL;
    unsigned size_class = class_of(capacity);
    if (size_class < CRIER_POOL_CLASSES) {
        capacity = capacity_of(size_class);
        bool batched = capacity > 0 && capacity <= MAX_BATCHED;
        if (batched && pool->spare[size_class] == NULL && !stock_up(pool, size_class))
            return NULL;
        piece = pool->spare[size_class];
    }
    if (piece != NULL) {
        pool->spare[size_class] = piece->next;
        pool->spare_bytes -= footprint(capacity);
    } else {
        piece = capacity <= UINT32_MAX ? malloc(sizeof(*piece) + capacity) : NULL;
        if (piece == NULL)
            return NULL;
    }
    *piece = (struct crier_piece){.capacity = (uint32_t)capacity, .references = 1};
    pool->used_bytes += footprint(capacity);
    return piece;
}

struct crier_piece *crier_piece_new(struct crier_pool *pool, size_t capacity)
{
    return take(pool, capacity > 0 ? capacity : 1);
}

struct crier_piece *crier_piece_copy(struct crier_pool *pool, struct span bytes)
{
    struct crier_piece *piece = crier_piece_new(pool, bytes.size);
    if (piece != NULL)
        piece->size = (uint32_t)span_copy(piece->bytes, bytes).size;
    return piece;
}

struct crier_piece *crier_piece_share(struct crier_pool *pool, struct crier_piece *source)
{
    struct crier_piece *piece = take(pool, 0);
    if (piece != NULL) {
        piece->source = source;
        piece->size = source->size;
        source->references++;
    }
    return piece;
}

static void give_back(struct crier_pool *pool, struct crier_piece *piece)
{
    size_t bytes = footprint(piece->capacity);
    unsigned size_class = class_of(piece->capacity);
    pool->used_bytes -= bytes;
    if (size_class < CRIER_POOL_CLASSES && pool->spare_bytes + bytes <= MAX_SPARE_BYTES)
        keep_spare(pool, piece, size_class);
    else
        free(piece);
}

void crier_piece_release(struct crier_pool *pool, struct crier_piece *piece)
{
    if (piece == NULL)
        return;
    struct crier_piece *owner = piece->capacity == 0 ? piece->source : piece;
    if (owner != piece)
        give_back(pool, piece);
    if (--owner->references == 0)
        give_back(pool, owner);
}

void crier_pool_trim(struct crier_pool *pool)
{
    for (unsigned size_class = 0; size_class < CRIER_POOL_CLASSES; size_class++) {
        while (pool->spare[size_class] != NULL) {
            struct crier_piece *piece = pool->spare[size_class];
            pool->spare[size_class] = piece->next;
            free(piece);
        }
    }
    pool->spare_bytes = 0;
}
