/*
 * recent.c - the changes that are on the disk, but not yet in the rows of their topics.
 *
 * Applying every change in order is always right. So a change that is missing from `newest`,
 * because memory was short or a write failed, only costs time.
 */
#include "broker/store/recent.h"

#include "proto/pack.h"

#include <stdlib.h>

enum {
    COST_IN_TABLE = 3 * sizeof(struct crier_slot)
};

/* These seven MessagePack values are part of the file format. */
void recent_pack_change(struct crier_buffer *out, const struct disk_row *change)
{
    crier_pack_bin(out, change->topic);
    crier_pack_bin(out, change->args);
    crier_pack_uint(out, change->expiry != NEVER ? change->expiry / 1000 : 0);
    crier_pack_bin(out, change->stamp.sender);
    crier_pack_uint(out, change->stamp.version);
    crier_pack_uint(out, change->stamp.time_ms);
    crier_pack_uint(out, change->stamp.version - change->oldest_kept);
}

static bool take_change(struct disk_row *out, struct span *in)
{
    uint64_t expires_ms, versions_kept;
    if (!crier_take_bin(&out->topic, in) || !crier_take_bin(&out->args, in) ||
        !crier_take_uint(&expires_ms, in) || !crier_take_bin(&out->stamp.sender, in) ||
        !crier_take_uint(&out->stamp.version, in) || !crier_take_uint(&out->stamp.time_ms, in) ||
        !crier_take_uint(&versions_kept, in))
        return false;
    out->expiry = expires_ms != 0 ? expires_ms * 1000 : NEVER;
    out->oldest_kept = out->stamp.version - versions_kept;
    return true;
}

/* An item of `newest` points at a packed change that has been read once, and so is whole. */
static struct span bytes_from(const void *item)
{
    return (struct span){item, INT32_MAX};
}

static bool has_topic(const void *item, const void *topic)
{
    struct span in = bytes_from(item), name;
    return crier_take_bin(&name, &in) && span_equal(name, *(const struct span *)topic);
}

struct recent_group *recent_new_group(int64_t id, struct span changes)
{
    struct recent_group *group = malloc(sizeof(*group) + changes.size);
    if (group != NULL) {
        *group = (struct recent_group){
            .id = id, .size = changes.size, .cost = sizeof(*group) + changes.size};
        span_copy(group->changes, changes);
    }
    return group;
}

static void set_newest(struct recent *recent, struct span topic, const uint8_t *packed)
{
    uint64_t hash = crier_hash(topic, recent->seed);
    const void *older = crier_table_find(&recent->newest, hash, has_topic, &topic);
    if (older != NULL)
        crier_table_remove(&recent->newest, hash, older);
    crier_table_add(&recent->newest, hash, (void *)packed);
}

void recent_add_group(struct recent *recent, struct recent_group *group)
{
    struct span rest = {group->changes, group->size};
    struct disk_row change;
    for (const uint8_t *packed = rest.data; take_change(&change, &rest); packed = rest.data) {
        if (change.args.size == 0 || is_plain_store(&change))
            set_newest(recent, change.topic, packed);
        group->cost += COST_IN_TABLE;
    }
    *(recent->first != NULL ? &recent->last->next : &recent->first) = group;
    recent->last = group;
    recent->cost += group->cost;
}

/* After a failed write, a store may be saved again behind newer changes, and does not replace them.
 */
static bool replaces(const uint8_t *packed, const struct disk_row *earlier_change)
{
    struct span in = bytes_from(packed);
    struct disk_row change;
    return take_change(&change, &in) &&
           (change.args.size == 0 || change.stamp.version > earlier_change->stamp.version);
}

bool recent_take_needed(struct disk_row *out, struct recent *recent, struct span *rest)
{
    for (const uint8_t *packed = rest->data; take_change(out, rest); packed = rest->data) {
        uint64_t hash = crier_hash(out->topic, recent->seed);
        const uint8_t *newest = crier_table_find(&recent->newest, hash, has_topic, &out->topic);
        if (newest == packed)
            crier_table_remove(&recent->newest, hash, packed);
        if (newest == NULL || newest == packed || !replaces(newest, out))
            return true;
    }
    return false;
}

void recent_drop_groups(struct recent *recent, const struct recent_group *kept)
{
    while (recent->first != kept) {
        struct recent_group *group = recent->first;
        recent->first = group->next;
        recent->cost -= group->cost;
        free(group);
    }
}

void recent_free(struct recent *recent)
{
    recent_drop_groups(recent, NULL);
    crier_table_free(&recent->newest);
}
