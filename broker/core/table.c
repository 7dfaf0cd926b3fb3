/*
 * table.c - pointers by hash. Between an eighth and three quarters of the slots are in use.
 */
#include "broker/core/table.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    MIN_CAPACITY = 16
};

uint64_t table_hash(struct span key, uint64_t seed)
{
    return XXH3_64bits_withSeed(key.data, key.size, seed);
}

static void place(struct table *table, struct table_slot slot)
{
    size_t mask = table->capacity - 1, at = slot.hash & mask;
    while (table->slots[at].item != NULL)
        at = (at + 1) & mask;
    table->slots[at] = slot;
}

static bool resize(struct table *table, size_t capacity)
{
    struct table resized = {calloc(capacity, sizeof(struct table_slot)), capacity, table->count};
    if (resized.slots == NULL)
        return false;
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->slots[i].item != NULL)
            place(&resized, table->slots[i]);
    }
    free(table->slots);
    *table = resized;
    return true;
}

bool table_add(struct table *table, uint64_t hash, void *item)
{
    bool crowded = table->count >= table->capacity / 4 * 3;
    if (crowded && !resize(table, table->capacity > 0 ? 2 * table->capacity : MIN_CAPACITY))
        return false;
    place(table, (struct table_slot){item, (uint32_t)hash});
    table->count++;
    return true;
}

void table_remove(struct table *table, uint64_t hash, const void *item)
{
    size_t mask = table->capacity - 1, hole = hash & mask;
    while (table->slots[hole].item != item)
        hole = (hole + 1) & mask;

    /* A search stops at a free slot, so move back whatever had probed its way past this one. */
    for (size_t at = (hole + 1) & mask; table->slots[at].item != NULL; at = (at + 1) & mask) {
        if (((at - table->slots[at].hash) & mask) >= ((at - hole) & mask)) {
            table->slots[hole] = table->slots[at];
            hole = at;
        }
    }
    table->slots[hole].item = NULL;

    if (--table->count < table->capacity / 8 && table->capacity > MIN_CAPACITY)
        resize(table, table->capacity / 2); /* Should that fail, the large table serves on. */
}

void table_free(struct table *table)
{
    free(table->slots);
    *table = (struct table){0};
}
