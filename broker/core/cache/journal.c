/*
 * journal.c - changes to the cache, on their way to a disk.
 *
 * When a write fails, its requests are refused, but others may have seen what they stored. So
 * those entries stay, and are written as soon as the disk works again.
 */
#include "broker/core/cache/journal.h"

#include "broker/core/session/reply.h"

#include <assert.h>
#include <stdlib.h>

enum {
    RETRY_MS = 250,
    MAX_GATHER_MS = 1,
    VERSION_FLOOR_STEP = 1 << 26, /* Versions rise by this much in 17 seconds. */
    MAX_GROUP = 8192,             /* Answering this many changes at once takes about 2 ms. */
};

void cache_init_journal(struct journal *journal, struct sessions *all, struct entries *entries)
{
    *journal = (struct journal){.all = all, .entries = entries, .last_version = 1};
    TAILQ_INIT(&journal->waiting);
    TAILQ_INIT(&journal->writing);
    TAILQ_INIT(&journal->unsaved);
}

bool cache_set_disk(struct journal *journal, struct disk *disk)
{
    if (disk != NULL && journal->rows == NULL &&
        (journal->rows = malloc(MAX_GROUP * sizeof(*journal->rows))) == NULL)
        return false;
    journal->disk = disk;
    journal->health = disk != NULL ? HEALTH_OK : HEALTH_NONE;
    return true;
}

void cache_raise_version_floor(struct journal *journal, uint64_t floor)
{
    if (floor > journal->last_version)
        journal->last_version = floor - 1;
}

static size_t cost_of(const struct change *change)
{
    return crier_footprint(sizeof(*change)) + cache_entry_cost(change->entry);
}

/* The change leaves the journal's count, and nobody waits for it any more. */
static void stop_waiting_for(struct journal *journal, struct change *change)
{
    journal->bytes -= cost_of(change);
    broker_release_handle(change->handle);
    change->handle.session = NULL;
}

static void free_change(struct change *change)
{
    cache_release_entry(change->entry);
    free(change);
}

static struct change *remove_first(struct changes *changes)
{
    struct change *first = TAILQ_FIRST(changes);
    if (first != NULL)
        TAILQ_REMOVE(changes, first, in_order);
    assert(first == NULL || TAILQ_FIRST(changes) != first); /* The analyser cannot see this. */
    return first;
}

void cache_free_journal(struct journal *journal)
{
    struct change *change;
    TAILQ_CONCAT(&journal->waiting, &journal->writing, in_order);
    TAILQ_CONCAT(&journal->waiting, &journal->unsaved, in_order);
    while ((change = remove_first(&journal->waiting)) != NULL) {
        broker_release_handle(change->handle);
        free_change(change);
    }
    free(journal->reserved);
    free(journal->rows);
}

bool cache_reserve_change(struct journal *journal)
{
    if (journal->disk != NULL && journal->reserved == NULL)
        journal->reserved = malloc(sizeof(*journal->reserved));
    return journal->disk == NULL || journal->reserved != NULL;
}

static void reply_to(const struct change *change)
{
    if (change->kind == CHANGE_STORE) {
        broker_reply_stored(change->handle, change->entry->version, change->receivers,
                            change->with_meta);
    } else if (change->kind == CHANGE_PULL) {
        struct cached_message message = cache_read_entry(change->entry, NEVER);
        broker_reply_pulled(change->handle, &message, change->receivers, change->with_meta);
    } else {
        session_reply_after_messages(change->handle);
    }
}

/* Past this many bytes of changes, the clients that make more are held. */
static size_t high_water(const struct journal *journal)
{
    const struct limits *limits = &journal->all->limits;
    size_t share = limits->max_memory / 16;
    return limits->max_backlog < share ? limits->max_backlog : share;
}

void cache_record_change(struct journal *journal, struct change record)
{
    if (journal->disk == NULL) {
        reply_to(&record);
        return;
    }
    struct change *change = journal->reserved;
    journal->reserved = NULL;
    *change = record;
    if (TAILQ_EMPTY(&journal->waiting))
        journal->gather_until = after_ms(journal->all->now, MAX_GATHER_MS);
    journal->is_growing = true;
    TAILQ_INSERT_TAIL(&journal->waiting, change, in_order);
    if (change->entry != NULL)
        change->oldest_kept = cache_oldest_version(cache_retain_entry(change->entry));
    broker_keep_handle(change->handle);
    journal->bytes += cost_of(change);
    if (journal->bytes > high_water(journal))
        broker_pause_session(change->handle);
}

/* Returns the next change to write, or NULL. An unsaved entry that has gone since is skipped. */
static struct change *take_next_change(struct journal *journal)
{
    struct change *change;
    while ((change = remove_first(&journal->unsaved)) != NULL) {
        if (change->entry->is_cached) {
            journal->bytes += cost_of(change);
            return change;
        }
        free_change(change);
    }
    return remove_first(&journal->waiting);
}

static struct disk_row describe_row(const struct change *change)
{
    struct cached_message message = cache_read_entry(change->entry, NEVER);
    bool is_written = change->kind == CHANGE_STORE && !message.is_owned;
    return (struct disk_row){
        .topic = message.topic,
        .args = is_written ? message.args : span_of(""),
        .expiry = change->entry->expiry,
        .stamp = message.stamp,
        .oldest_kept = change->oldest_kept,
    };
}

static void write_group(struct journal *journal)
{
    size_t row_count = 0;
    struct change *change;
    for (int i = 0; i < MAX_GROUP && (change = take_next_change(journal)) != NULL; i++) {
        TAILQ_INSERT_TAIL(&journal->writing, change, in_order);
        if (change->kind != CHANGE_BARRIER)
            journal->rows[row_count++] = describe_row(change);
    }
    journal->is_writing = true;

    /* The floor moves in steps, so that the disk seldom has to write it. */
    uint64_t floor = (journal->last_version / VERSION_FLOOR_STEP + 2) * VERSION_FLOOR_STEP;
    journal->disk->write(journal->disk, journal->rows, row_count, floor);
}

instant cache_flush_journal(struct journal *journal)
{
    if (journal->disk == NULL || journal->is_writing)
        return NEVER;
    bool is_failing = journal->health == HEALTH_FAILING;
    bool retry_is_due =
        is_failing ? journal->all->now >= journal->retry_at : !TAILQ_EMPTY(&journal->unsaved);
    if (TAILQ_EMPTY(&journal->waiting) && !retry_is_due)
        return is_failing ? journal->retry_at : NEVER;

    /*
     * A write costs nearly the same for one change as for a hundred, so it waits until a pass
     * brings no more. Otherwise clients that each await an answer would split into two groups for
     * ever.
     */
    bool is_worth_waiting = journal->is_growing && journal->all->now < journal->gather_until;
    journal->is_growing = false;
    if (is_worth_waiting)
        return AT_ONCE;
    write_group(journal);
    return NEVER;
}

/* A pulled message goes back, and is written again: its own store may never have been saved. */
static void undo_pull(struct journal *journal, struct change *pull)
{
    if (cache_find_entry(journal->entries, cache_entry_topic(pull->entry), journal->all->now)) {
        free_change(pull);
        return;
    }
    cache_restore_entry(journal->entries, pull->entry);
    pull->kind = CHANGE_STORE;
    TAILQ_INSERT_TAIL(&journal->unsaved, pull, in_order);
}

static void on_failure(struct journal *journal, const char *problem)
{
    if (journal->health != HEALTH_FAILING)
        log_line(journal->all->logger, LOG_LEVEL_ERROR, "the disk is failing: %s", problem);
    journal->health = HEALTH_FAILING;
    journal->retry_at = after_ms(journal->all->now, RETRY_MS);

    /* The changes that wait fail too, because they were made on top of these. */
    TAILQ_CONCAT(&journal->writing, &journal->waiting, in_order);

    /* Pulls are undone newest first, so that the last one of a topic decides its message. */
    struct changes pulls = TAILQ_HEAD_INITIALIZER(pulls);
    struct change *change;
    while ((change = remove_first(&journal->writing)) != NULL) {
        if (change->kind == CHANGE_BARRIER)
            reply_to(change);
        else
            broker_refuse(change->handle, CRIER_CODE_UNAVAILABLE,
                          "the broker's disk is failing: %s", problem);
        stop_waiting_for(journal, change);
        if (change->kind == CHANGE_PULL)
            TAILQ_INSERT_HEAD(&pulls, change, in_order);
        else if (change->kind == CHANGE_STORE && change->entry->is_cached)
            TAILQ_INSERT_TAIL(&journal->unsaved, change, in_order);
        else
            free_change(change);
    }
    while ((change = remove_first(&pulls)) != NULL)
        undo_pull(journal, change);
}

void cache_on_written(struct journal *journal, const char *problem)
{
    journal->is_writing = false;
    journal->is_growing = true;
    journal->gather_until = after_ms(journal->all->now, MAX_GATHER_MS);
    if (problem != NULL) {
        on_failure(journal, problem);
        return;
    }
    if (journal->health == HEALTH_FAILING)
        log_line(journal->all->logger, LOG_LEVEL_INFO, "the disk works again");
    journal->health = HEALTH_OK;

    struct change *change;
    while ((change = remove_first(&journal->writing)) != NULL) {
        reply_to(change);
        stop_waiting_for(journal, change);
        free_change(change);
    }
}
