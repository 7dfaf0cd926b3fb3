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

size_t recent_count_changes(struct span packed)
{
    size_t count = 0;
    for (struct disk_row row; take_change(&row, &packed);)
        count++;
    return count;
}

/* A change in a group has been read once, and so is whole. */
static struct span bytes_of(const struct recent_change *change)
{
    return (struct span){change->packed, INT32_MAX};
}

static bool has_topic(const void *change, const void *topic)
{
    struct span in = bytes_of(change), name;
    return crier_take_bin(&name, &in) && span_equal(name, *(const struct span *)topic);
}

struct recent_group *recent_new_group(int64_t id, struct span packed, size_t count)
{
    size_t size = sizeof(struct recent_group) + count * sizeof(struct recent_change) + packed.size;
    struct recent_group *group = malloc(size);
    if (group != NULL)
        *group = (struct recent_group){.id = id,
                                       .packed = span_copy(group->changes + count, packed),
                                       .cost = size + count * COST_IN_TABLE,
                                       .count = count};
    return group;
}

/*
 * `later` is a plain store or a removal. After a failed write, a store may be saved again behind
 * newer changes, and does not replace them.
 */
static bool replaces(const struct disk_row *later, uint64_t earlier_version)
{
    return later->args.size == 0 || later->stamp.version > earlier_version;
}

static void set_newest(struct recent *recent, struct recent_change *change,
                       const struct disk_row *row)
{
    uint64_t hash = crier_hash(row->topic, recent->seed);
    struct recent_change *older = crier_table_find(&recent->newest, hash, has_topic, &row->topic);
    if (older != NULL) {
        crier_table_remove(&recent->newest, hash, older);
        if (replaces(row, older->version))
            older->packed = NULL;
    }
    crier_table_add(&recent->newest, hash, change);
}

void recent_add_group(struct recent *recent, struct recent_group *group)
{
    struct recent_change *change = group->changes;
    struct span rest = group->packed;
    struct disk_row row;
    for (const uint8_t *packed = rest.data; take_change(&row, &rest);
         packed = rest.data, change++) {
        *change = (struct recent_change){packed, row.stamp.version};
        if (row.args.size == 0 || is_plain_store(&row))
            set_newest(recent, change, &row);
    }
    *(recent->first != NULL ? &recent->last->next : &recent->first) = group;
    recent->last = group;
    recent->cost += group->cost;
}

static bool read_change(struct disk_row *out, const struct recent_change *change)
{
    struct span in = bytes_of(change);
    return change->packed != NULL && take_change(out, &in);
}

bool recent_take_if_needed(struct disk_row *out, struct recent *recent,
                           const struct recent_change *change)
{
    if (!read_change(out, change))
        return false;
    uint64_t hash = crier_hash(out->topic, recent->seed);
    const struct recent_change *newest =
        crier_table_find(&recent->newest, hash, has_topic, &out->topic);
    if (newest == change)
        crier_table_remove(&recent->newest, hash, change);
    struct disk_row later;
    return newest == NULL || newest == change || !read_change(&later, newest) ||
           !replaces(&later, change->version);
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
