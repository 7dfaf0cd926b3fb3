/*
 * journal.h - changes to the cache, on their way to a disk. With no disk, each is done at once.
 *
 * One group of changes is written at a time, and whatever arrives meanwhile becomes the next, so
 * the slower the disk, the larger the groups. Replies leave in the order of their requests.
 */
#ifndef CRIER_BROKER_JOURNAL_H
#define CRIER_BROKER_JOURNAL_H

#include "broker/core/cache/entries.h"
#include "broker/core/session/session.h"

enum change_kind {
    CHANGE_STORE,   /* Write the message. An owned one only deletes what it replaces. */
    CHANGE_PULL,    /* Delete its topic; if that fails, the entry goes back into the cache. */
    CHANGE_REMOVE,  /* Delete its topic for good. */
    CHANGE_BARRIER, /* Write nothing: this is a PING behind other changes, and has no entry. */
};

struct change {
    TAILQ_ENTRY(change) in_order;
    enum change_kind kind;
    bool with_meta; /* The reply has `meta`. */
    struct entry *entry;
    struct reply_handle handle;
    size_t receivers;
    uint64_t oldest_kept; /* The journal sets this. */
};

TAILQ_HEAD(changes, change);

struct journal {
    struct sessions *all;
    struct entries *entries;
    struct disk *disk;
    struct changes waiting, writing;
    struct changes unsaved; /* These stores failed, and are to be tried again. */
    struct change *reserved;
    struct disk_row *rows; /* The disk sees `writing` as these. */
    size_t bytes;          /* The changes that wait or are being written take this much. */
    bool is_growing; /* This pass has added a change, or has answered clients who may send more. */
    instant gather_until; /* The next write begins by then, even if its group is still growing. */
    bool is_writing;
    enum health health;
    instant retry_at;
    uint64_t last_version; /* No message has had a higher version than this. */
};

void cache_init_journal(struct journal *journal, struct sessions *all, struct entries *entries);

/* The disk must not be writing. */
void cache_free_journal(struct journal *journal);

/* Record changes on this disk from now on, or with NULL on none. False if memory is short. */
bool cache_set_disk(struct journal *journal, struct disk *disk);

/* Give out only versions from this one up. */
void cache_raise_version_floor(struct journal *journal, uint64_t floor);

/* Make sure that the next cache_record_change() cannot fail. Returns false if memory is short. */
bool cache_reserve_change(struct journal *journal);

/* Reply to the change's handle once the change is on disk. */
void cache_record_change(struct journal *journal, struct change record);

/* Hand the disk a group of changes, if one is due. Returns when to call again. */
instant cache_flush_journal(struct journal *journal);

/* `problem` is NULL if the group is on disk. */
void cache_on_written(struct journal *journal, const char *problem);

#endif
