/*
 * listing.c - a page of INSPECT is one slice of the cache, or more while the asker may see nothing.
 */
#include "broker/backplane/listing.h"

#include "broker/backplane/slice.h"
#include "broker/backplane/state.h"
#include "broker/core/listings.h"

static call_done on_entries, on_names;

static void ask(struct page *page, call_done *done)
{
    struct slice_request request = {
        .pattern = page->match.size > 0 ? page->match : span_of("#"),
        .after = page->after,
        .names_only = done == on_names,
    };
    if (slice_ask(backplane_of(page->ticket.broker), &request, done, page)) {
        ticket_keep(page->ticket);
        ticket_pause(page->ticket);
    } else {
        refuse_for_memory(page->ticket);
        page_free(page);
    }
}

/* The page took all of the slice. It cannot be sent without a cursor that the asker may see. */
static void send_or_go_on(struct page *page, struct span end, call_done *done)
{
    if (crier_topic_check(end) == NULL)
        page_pass_topic(page, end);
    if (end.size == 0 || page->next.size > 0) {
        page_send(page, end.size > 0);
    } else {
        page->after = span_copy(page->after_bytes, end);
        ask(page, done);
    }
}

/* False if the page ended first. */
static bool pack_entries(struct page *page, const redisReply *slice)
{
    struct slice_row row;
    for (size_t i = 0; slice_row(&row, slice, i); i++) {
        if (!message_is_sound(row.topic, row.args, page->ticket.broker->limits.max_frame))
            continue;
        if (page_shows(page, row.topic))
            page_pack_entry(page, row.topic, row.args, row.ttl_ms);
        if (!page_pass_topic(page, row.topic))
            return false;
    }
    return true;
}

static void on_entries(struct backplane *backplane, void *context, const redisReply *slice)
{
    (void)backplane;
    struct page *page = context;
    struct ticket ticket = page->ticket;
    if (slice == NULL || ticket.session->state != SESSION_LIVE) {
        refuse_for_outage(ticket);
        page_free(page);
    } else if (pack_entries(page, slice)) {
        send_or_go_on(page, slice_end(slice), on_entries);
    } else {
        page_send(page, true);
    }
    ticket_give_back(ticket);
}

/* Likewise. With no slice, nothing shows as cached. */
static bool pack_topics(struct page *page, const redisReply *slice)
{
    struct cache names = {0};
    struct slice_row row;
    for (size_t i = 0; slice_row(&row, slice, i); i++) {
        if (crier_topic_check(row.topic) != NULL)
            continue;
        struct entry *entry = entry_new(row.topic, row.args, NEVER);
        if (entry != NULL)
            cache_put(&names, entry);
        page->rows.failed |= entry == NULL;
        entry_release(entry);
    }
    bool took_all = list_topics_between(page, &names.entries, slice_end(slice));
    cache_clear(&names);
    return took_all;
}

static void on_names(struct backplane *backplane, void *context, const redisReply *slice)
{
    (void)backplane;
    struct page *page = context;
    struct ticket ticket = page->ticket;
    if (ticket.session->state != SESSION_LIVE)
        page_free(page);
    else if (pack_topics(page, slice))
        send_or_go_on(page, slice_end(slice), on_names);
    else
        page_send(page, true);
    ticket_give_back(ticket);
}

void listing_of_cache(struct page *page)
{
    if (backplane_admits(page->ticket))
        ask(page, on_entries);
    else
        page_free(page);
}

void listing_of_topics(struct page *page)
{
    if (backplane_is_up(backplane_of(page->ticket.broker)))
        ask(page, on_names);
    else
        page_send(page, !pack_topics(page, NULL));
}
