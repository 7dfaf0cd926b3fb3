/*
 * recent.h - the changes that are on the disk, but not yet in the rows of their topics.
 *
 * Writing a change into its topic's row dirties a page for each topic. So a group of changes is
 * first saved as one row of the table `recent`, and is applied when it has become the oldest. By
 * then a game has often stored the same topic again, and the older change is skipped.
 * This is the copy of that table in memory. A zeroed set, with a seed, is empty.
 */
#ifndef CRIER_BROKER_RECENT_H
#define CRIER_BROKER_RECENT_H

#include "broker/core/backend.h"
#include "proto/buffer.h"
#include "proto/table.h"

struct recent_change {
    const uint8_t *packed; /* This is NULL once a later change is known to replace it. */
    uint64_t version;
};

struct recent_group {
    struct recent_group *next;
    int64_t id;
    struct span packed; /* These bytes follow `changes`. */
    size_t cost;        /* This also counts the group's places in `newest`. */
    size_t count;
    struct recent_change changes[];
};

struct recent {
    struct recent_group *first, *last;
    size_t cost;
    struct crier_table newest; /* This has each topic's last plain store or removal. */
    uint64_t seed;
};

/* Returns whether a change stores a message that has no history before it. */
static inline bool is_plain_store(const struct disk_row *change)
{
    return change->args.size > 0 && change->oldest_kept == change->stamp.version;
}

/* Append a change in the form in which the file holds it. Its expiry is by the wall clock. */
void recent_pack_change(struct crier_buffer *out, const struct disk_row *change);

size_t recent_count_changes(struct span packed);

/* Returns a copy of `count` packed changes, or NULL if memory is short. free() releases it. */
struct recent_group *recent_new_group(int64_t id, struct span packed, size_t count);

/* The set takes the group, which must be on the disk by now. */
void recent_add_group(struct recent *recent, struct recent_group *group);

/*
 * Take a change, unless a later one replaces it: then this returns false. Go through the changes of
 * the groups in order, from the first.
 */
bool recent_take_if_needed(struct disk_row *out, struct recent *recent,
                           const struct recent_change *change);

/* Free the groups before `kept`, which may be NULL. All their changes must have been taken. */
void recent_drop_groups(struct recent *recent, const struct recent_group *kept);

void recent_free(struct recent *recent);

#endif
