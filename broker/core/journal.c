/*
 * journal.c - changes to the cache, on their way to a disk.
 *
 * When a batch fails, its requests are refused, but others may have seen what they stored. So
 * those entries stay, and are written with the first batch that the disk takes again.
 */
#include "broker/core/journal.h"

#include "broker/core/broker.h"

#include <stdlib.h>

enum {
    RETRY_MS = 250
};

void journal_init(struct journal *journal)
{
    *journal = (struct journal){0};
    TAILQ_INIT(&journal->waiting);
    TAILQ_INIT(&journal->writing);
    TAILQ_INIT(&journal->unsaved);
}

void journal_attach(struct journal *journal, struct disk *disk)
{
    journal->disk = disk;
    journal->health = disk != NULL ? HEALTH_OK : HEALTH_NONE;
}

static size_t cost_of(const struct change *change)
{
    const struct entry *entry = change->entry;
    return sizeof(*change) +
           (entry != NULL ? entry_cost(entry_topic(entry), entry_args(entry)) : 0);
}

/* The change leaves the journal's count, and nobody waits for it any more. */
static void conclude(struct journal *journal, struct change *change)
{
    journal->bytes -= cost_of(change);
    ticket_give_back(change->ticket);
    change->ticket.session = NULL;
}

static void change_free(struct change *change)
{
    entry_release(change->entry);
    free(change);
}

static struct change *take_first(struct changes *changes)
{
    struct change *first = TAILQ_FIRST(changes);
    if (first != NULL)
        TAILQ_REMOVE(changes, first, in_order);
    return first;
}

void journal_free(struct broker *broker)
{
    struct journal *journal = &broker->journal;
    struct change *change;
    TAILQ_CONCAT(&journal->waiting, &journal->writing, in_order);
    TAILQ_CONCAT(&journal->waiting, &journal->unsaved, in_order);
    while ((change = take_first(&journal->waiting)) != NULL) {
        ticket_give_back(change->ticket);
        change_free(change);
    }
    free(journal->reserved);
}

bool journal_reserve(struct journal *journal)
{
    if (journal->disk != NULL && journal->reserved == NULL)
        journal->reserved = malloc(sizeof(*journal->reserved));
    return journal->disk == NULL || journal->reserved != NULL;
}

static void reply_to(const struct change *change)
{
    if (change->ticket.session == NULL)
        return;
    if (change->kind == CHANGE_STORE)
        reply_count(change->ticket, change->receivers);
    else if (change->kind == CHANGE_PULL)
        reply_pulled(change->ticket, entry_args(change->entry), change->receivers);
    else
        reply_barrier(change->ticket);
}

void journal_record(struct ticket ticket, enum change_kind kind, struct entry *entry,
                    size_t receivers)
{
    struct journal *journal = &ticket.broker->journal;
    struct change record = {.kind = kind, .entry = entry, .ticket = ticket, .receivers = receivers};
    if (journal->disk == NULL) {
        reply_to(&record);
        return;
    }
    struct change *change = journal->reserved;
    journal->reserved = NULL;
    *change = record;
    TAILQ_INSERT_TAIL(&journal->waiting, change, in_order);
    if (entry != NULL)
        entry_retain(entry);
    ticket_keep(ticket);
    journal->bytes += cost_of(change);
    if (journal->bytes > ticket.broker->limits.max_backlog)
        ticket_pause(ticket);
}

static bool is_current(const struct broker *broker, const struct entry *entry)
{
    return cache_find(&broker->cache, entry_topic(entry), broker->now) == entry;
}

/* Add the entries that a failure left unsaved to the batch, if they are still in the cache. */
static void retry_unsaved(struct broker *broker)
{
    struct journal *journal = &broker->journal;
    struct change *change;
    while ((change = take_first(&journal->unsaved)) != NULL) {
        if (is_current(broker, change->entry)) {
            TAILQ_INSERT_TAIL(&journal->writing, change, in_order);
            journal->bytes += cost_of(change);
        } else {
            change_free(change);
        }
    }
}

instant journal_settle(struct broker *broker)
{
    struct journal *journal = &broker->journal;
    if (journal->disk == NULL || journal->busy)
        return NEVER;
    bool failing = journal->health == HEALTH_FAILING;
    if (TAILQ_EMPTY(&journal->waiting) && (!failing || broker->now < journal->retry_at))
        return failing ? journal->retry_at : NEVER;

    TAILQ_CONCAT(&journal->writing, &journal->waiting, in_order);
    retry_unsaved(broker);
    journal->busy = true;
    journal->disk->write(journal->disk, &journal->writing);
    return NEVER;
}

/* A pulled message goes back, and is written again: its own store may never have been saved. */
static void put_back(struct broker *broker, struct change *pull)
{
    if (cache_find(&broker->cache, entry_topic(pull->entry), broker->now) != NULL) {
        change_free(pull);
        return;
    }
    cache_put(&broker->cache, pull->entry);
    pull->kind = CHANGE_STORE;
    TAILQ_INSERT_TAIL(&broker->journal.unsaved, pull, in_order);
}

static void on_failure(struct broker *broker, const char *problem)
{
    struct journal *journal = &broker->journal;
    if (journal->health != HEALTH_FAILING)
        log_line(broker->logger, LOG_LEVEL_ERROR, "the disk is failing: %s", problem);
    journal->health = HEALTH_FAILING;
    journal->retry_at = after_ms(broker->now, RETRY_MS);

    /* Those that wait fail too: they were made on top of these. */
    TAILQ_CONCAT(&journal->writing, &journal->waiting, in_order);

    /* Newest first, so that of several failed pulls of one topic the last one's message stays. */
    struct changes pulls = TAILQ_HEAD_INITIALIZER(pulls);
    struct change *change;
    while ((change = take_first(&journal->writing)) != NULL) {
        if (change->kind == CHANGE_BARRIER)
            reply_to(change);
        else if (change->ticket.session != NULL)
            refuse(change->ticket, FAULT_UNAVAILABLE, "the broker's disk is failing: %s", problem);
        conclude(journal, change);
        if (change->kind == CHANGE_PULL)
            TAILQ_INSERT_HEAD(&pulls, change, in_order);
        else if (change->kind == CHANGE_STORE && is_current(broker, change->entry))
            TAILQ_INSERT_TAIL(&journal->unsaved, change, in_order);
        else
            change_free(change);
    }
    while ((change = take_first(&pulls)) != NULL)
        put_back(broker, change);
}

void journal_on_written(struct broker *broker, const char *problem)
{
    struct journal *journal = &broker->journal;
    journal->busy = false;
    if (problem != NULL) {
        on_failure(broker, problem);
        return;
    }
    if (journal->health == HEALTH_FAILING)
        log_line(broker->logger, LOG_LEVEL_INFO, "the disk works again");
    journal->health = HEALTH_OK;

    struct change *change;
    while ((change = take_first(&journal->writing)) != NULL) {
        reply_to(change);
        conclude(journal, change);
        change_free(change);
    }
}
