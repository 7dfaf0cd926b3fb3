/*
 * entries.h - the cached messages, by topic. Every change to them is sent to the watches.
 *
 * Expired entries are removed a few at a time, so every lookup checks the time for itself.
 */
#ifndef CRIER_BROKER_ENTRIES_H
#define CRIER_BROKER_ENTRIES_H

#include "broker/core/cache/senders.h"
#include "broker/core/routing/router.h"
#include "proto/footprint.h"

/*
 * This is one message. A topic's entry is its newest message, which leads to the older ones. The
 * topic, args and sender never change, so the disk's thread may read them.
 */
struct entry {
    struct index_node by_topic;
    uint32_t args_size;
    struct timer timer;
    instant expiry;      /* This may be NEVER. */
    struct entry *older; /* It holds a reference to the message before it; or NULL. */
    struct cached_sender *sender;
    uint64_t version, time_ms;
    uint32_t references;
    uint16_t history;   /* When it was the newest, the entry had this many messages. */
    bool is_cached : 1; /* It is in the cache, as a topic's newest message or as its history. */
    bool is_owned : 1;  /* It is preceded in memory by a struct ownership. */
    uint8_t bytes[];    /* The topic, then the args. */
};

struct ownership {
    LIST_ENTRY(ownership) in_list; /* This is its place among its owner's entries. */
};

struct entries {
    struct router *router;
    struct index by_topic;
    struct timers expiries;
    struct senders senders;
    size_t count, bytes; /* The first counts topics; the second, the memory of all messages. */
};

/* Returns a message with one reference, or NULL. Its ttl_ms and history are not used. */
struct entry *cache_new_entry(struct entries *entries, const struct cached_message *message,
                              instant expiry);
struct entry *cache_retain_entry(struct entry *entry);
void cache_release_entry(struct entry *entry); /* Accepts NULL. */

static inline struct span cache_entry_topic(const struct entry *entry)
{
    return entry->by_topic.name;
}

/* The spans last as long as the entry. */
struct cached_message cache_read_entry(const struct entry *entry, instant now);

/* These return the memory that one message takes, which counts against max_cache. */
size_t cache_cost_of(const struct cached_message *message);
size_t cache_entry_cost(const struct entry *entry); /* Accepts NULL. */

struct history_cost {
    size_t kept, discarded;
    size_t discarded_of_sender;
};

/* Returns what keeping only the newest `kept` messages of an entry, which may be NULL, would do. */
struct history_cost cache_measure_history(const struct entry *entry, size_t kept,
                                          const struct cached_sender *sender);

/* Returns the version of the entry's oldest message. */
uint64_t cache_oldest_version(const struct entry *entry);

/*
 * Make this the topic's newest message, and keep up to `kept` of the present ones as its history.
 * The set takes a reference of its own. `owner` is needed for an owned message only. A caller that
 * has found the topic's entry passes it as `present`, which saves a search; others pass NULL.
 */
void cache_put_entry(struct entries *entries, struct entry *entry, struct entry *present,
                     size_t kept, struct session *owner);

/* Put back an entry that was removed, with its history. Its topic has no entry that is in force. */
void cache_restore_entry(struct entries *entries, struct entry *entry);

void cache_remove_entry(struct entries *entries, struct entry *entry);
void cache_clear_entries(struct entries *entries);

/* Returns the topic's entry unless it has expired by `now`; with a `now` of 0, even if it has. */
struct entry *cache_find_entry(const struct entries *entries, struct span topic, instant now);

/* Returns an entry that has expired, which the caller must remove; or NULL. */
struct entry *cache_next_expired(struct entries *entries, instant now);

/* Go through the entries that a session owns, beginning from NULL. Returns NULL at the end. */
struct entry *cache_next_owned(const struct session *owner, struct entry *entry);

#endif
