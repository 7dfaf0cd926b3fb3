/*
 * journal.h - changes to the cache, on their way to a disk. With no disk, each is done at once.
 *
 * One batch is being written at a time, and whatever arrives meanwhile becomes the next, so the
 * slower the disk, the larger the groups. Replies leave in the order of their requests.
 */
#ifndef CRIER_BROKER_JOURNAL_H
#define CRIER_BROKER_JOURNAL_H

#include "broker/core/cache.h"
#include "broker/core/figures.h"
#include "broker/core/reply.h"

#include <sys/queue.h>

enum change_kind {
    CHANGE_STORE,   /* Write the entry. */
    CHANGE_PULL,    /* Delete its topic. */
    CHANGE_EXPIRE,  /* Likewise, but a failure does not bring it back. */
    CHANGE_BARRIER, /* Nothing to write, and no entry: a PING behind other changes. */
};

struct change {
    TAILQ_ENTRY(change) in_order;
    enum change_kind kind;
    struct entry *entry;
    struct ticket ticket;
    size_t receivers;
};

TAILQ_HEAD(changes, change);

struct disk {
    /*
     * Begin to write the batch as one transaction, and call journal_on_written() from a later
     * pass. Until then the batch is left alone. An empty one tests a disk that has failed.
     */
    void (*write)(struct disk *disk, const struct changes *batch);
};

struct journal {
    struct disk *disk;
    struct changes waiting, writing;
    struct changes unsaved; /* Stores that failed, to be tried again. */
    struct change *reserved;
    size_t bytes; /* Of those that wait or are being written. */
    bool busy;
    enum health health;
    instant retry_at;
};

void journal_init(struct journal *journal);
void journal_free(struct broker *broker); /* The disk is not busy. */

/* Record changes on this disk from now on. */
void journal_attach(struct journal *journal, struct disk *disk);

/* Make sure that the next journal_record() cannot fail. */
bool journal_reserve(struct journal *journal);

/* Reply to the ticket once the change is on disk. */
void journal_record(struct ticket ticket, enum change_kind kind, struct entry *entry,
                    size_t receivers);

/* Hand the disk a batch, if one is due. Returns when to call again. */
instant journal_settle(struct broker *broker);

/* `problem` is NULL if the batch is on disk. */
void journal_on_written(struct broker *broker, const char *problem);

#endif
