/*
 * table.h - pointers by hash, with linear probing. A zeroed table is empty.
 *
 * This is the lookup on every message's path, which is why it is not uthash: a slot holds the
 * hash, so a lookup touches no item but the right one, and an item needs no 56-byte handle.
 */
#ifndef CRIER_BROKER_TABLE_H
#define CRIER_BROKER_TABLE_H

#include "proto/span.h"

struct __attribute__((packed, aligned(4))) table_slot {
    void *item; /* NULL: free. */
    uint32_t hash;
};

struct table {
    struct table_slot *slots;
    size_t capacity; /* 0, or a power of two. */
    size_t count;
};

/* Give a secret seed where a peer chooses the key, or it could make all keys collide. */
uint64_t table_hash(struct span key, uint64_t seed);

/* False if memory is short. */
bool table_add(struct table *table, uint64_t hash, void *item);

/* The item must be there. */
void table_remove(struct table *table, uint64_t hash, const void *item);

/* Frees the slots, not the items. */
void table_free(struct table *table);

static inline void table_prefetch(const struct table *table, uint64_t hash)
{
    if (table->count > 0)
        __builtin_prefetch(&table->slots[hash & (table->capacity - 1)]);
}

static inline void *table_find(const struct table *table, uint64_t hash,
                               bool (*matches)(const void *item, const void *key), const void *key)
{
    if (table->count == 0)
        return NULL;
    for (uint64_t probe = hash;; probe++) {
        const struct table_slot *slot = &table->slots[probe & (table->capacity - 1)];
        if (slot->item == NULL || (slot->hash == (uint32_t)hash && matches(slot->item, key)))
            return slot->item;
    }
}

#endif
