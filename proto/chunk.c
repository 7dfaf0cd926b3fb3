/*
 * chunk.c - the memory that streams are made of, and the pool that recycles it.
 *
 * Capacities are powers of two from 16 up, so that steady traffic allocates nothing.
 * Class 0 is for the chunks that share, and have no bytes.
 */
#include "proto/chunk.h"

#include "proto/footprint.h"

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

/* Returns CRIER_POOL_CLASSES for a chunk that is too large to keep. */
static unsigned class_of(size_t capacity)
{
    unsigned size_class = 0;
    while (size_class < CRIER_POOL_CLASSES && capacity_of(size_class) < capacity)
        size_class++;
    return size_class;
}

static size_t footprint(size_t capacity)
{
    return crier_footprint(sizeof(struct crier_chunk) + capacity);
}

static void keep_spare(struct crier_pool *pool, struct crier_chunk *chunk, unsigned size_class)
{
    chunk->next = pool->spare[size_class];
    pool->spare[size_class] = chunk;
    pool->spare_bytes += footprint(capacity_of(size_class));
}

/*
 * Made one at a time, the small chunks of a crowd that connects at once would lie between its
 * sessions, and leave holes that the system cannot have back: 5% of an idle broker's memory.
 */
static bool stock_up(struct crier_pool *pool, unsigned size_class)
{
    size_t bytes = footprint(capacity_of(size_class));
    size_t batch = pool->used_bytes / 2 < MAX_BATCH_BYTES ? pool->used_bytes / 2 : MAX_BATCH_BYTES;
    for (size_t count = batch / bytes; count > 0; count--) {
        struct crier_chunk *chunk = malloc(sizeof(*chunk) + capacity_of(size_class));
        if (chunk == NULL)
            return false;
        keep_spare(pool, chunk, size_class);
    }
    return true;
}

static struct crier_chunk *take(struct crier_pool *pool, size_t capacity)
{
    struct crier_chunk *chunk = NULL;
    unsigned size_class = class_of(capacity);
    if (size_class < CRIER_POOL_CLASSES) {
        capacity = capacity_of(size_class);
        bool batched = capacity > 0 && capacity <= MAX_BATCHED;
        if (batched && pool->spare[size_class] == NULL && !stock_up(pool, size_class))
            return NULL;
        chunk = pool->spare[size_class];
    }
    if (chunk != NULL) {
        pool->spare[size_class] = chunk->next;
        pool->spare_bytes -= footprint(capacity);
    } else {
        chunk = capacity <= UINT32_MAX ? malloc(sizeof(*chunk) + capacity) : NULL;
        if (chunk == NULL)
            return NULL;
    }
    *chunk = (struct crier_chunk){.capacity = (uint32_t)capacity, .references = 1};
    pool->used_bytes += footprint(capacity);
    if (pool->peak_bytes < pool->used_bytes)
        pool->peak_bytes = pool->used_bytes;
    return chunk;
}

struct crier_chunk *crier_chunk_new(struct crier_pool *pool, size_t capacity)
{
    return take(pool, capacity > 0 ? capacity : 1);
}

struct crier_chunk *crier_chunk_copy(struct crier_pool *pool, struct span bytes)
{
    struct crier_chunk *chunk = crier_chunk_new(pool, bytes.size);
    if (chunk != NULL)
        chunk->size = (uint32_t)span_copy(chunk->bytes, bytes).size;
    return chunk;
}

struct crier_chunk *crier_chunk_share(struct crier_pool *pool, struct crier_chunk *source)
{
    struct crier_chunk *chunk = take(pool, 0);
    if (chunk != NULL) {
        chunk->source = source;
        chunk->size = source->size;
        source->references++;
    }
    return chunk;
}

static void give_back(struct crier_pool *pool, struct crier_chunk *chunk)
{
    size_t bytes = footprint(chunk->capacity);
    unsigned size_class = class_of(chunk->capacity);
    pool->used_bytes -= bytes;
    if (size_class < CRIER_POOL_CLASSES && pool->spare_bytes + bytes <= MAX_SPARE_BYTES)
        keep_spare(pool, chunk, size_class);
    else
        free(chunk);
}

void crier_chunk_release(struct crier_pool *pool, struct crier_chunk *chunk)
{
    if (chunk == NULL)
        return;
    struct crier_chunk *owner = chunk->capacity == 0 ? chunk->source : chunk;
    if (owner != chunk)
        give_back(pool, chunk);
    if (--owner->references == 0)
        give_back(pool, owner);
}

void crier_pool_trim_some(struct crier_pool *pool, size_t count)
{
    for (unsigned size_class = CRIER_POOL_CLASSES; size_class-- > 0;) {
        for (; count > 0 && pool->spare[size_class] != NULL; count--) {
            struct crier_chunk *chunk = pool->spare[size_class];
            pool->spare[size_class] = chunk->next;
            pool->spare_bytes -= footprint(capacity_of(size_class));
            free(chunk);
        }
    }
}

void crier_pool_trim(struct crier_pool *pool)
{
    crier_pool_trim_some(pool, SIZE_MAX);
}
