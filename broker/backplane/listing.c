/*
 * listing.c - a page of INSPECT is one slice of the cache, or more while the asker may see nothing.
 */
#include "broker/backplane/listing.h"

#include "broker/backplane/slice.h"
#include "broker/backplane/state.h"

static call_done on_slice;

/* Frees the page if that fails. */
static void ask(struct page *page, struct span after)
{
    struct slice_request request = {.pattern = page->match.size > 0 ? page->match : span_of("#"),
                                    .after = after};
    if (slice_ask(backplane_of(page->ticket.broker), &request, on_slice, page)) {
        ticket_keep(page->ticket);
        ticket_pause(page->ticket);
    } else {
        refuse_for_memory(page->ticket);
        page_free(page);
    }
}

static void fill(struct page *page, const redisReply *slice)
{
    struct slice_row row;
    for (size_t i = 0; slice_row(&row, slice, i); i++) {
        if (!message_is_sound(row.topic, row.args, page->ticket.broker->limits.max_frame))
            continue;
        if (page_shows(page, row.topic))
            page_pack_entry(page, row.topic, row.args, row.ttl_ms);
        if (!page_pass_topic(page, row.topic)) {
            page_send(page, true);
            return;
        }
    }
    struct span end = slice_end(slice);
    if (crier_topic_check(end) == NULL)
        page_pass_topic(page, end);
    if (end.size > 0 && page->next.size == 0)
        ask(page, end);
    else
        page_send(page, end.size > 0);
}

static void on_slice(struct backplane *backplane, void *context, const redisReply *slice)
{
    (void)backplane;
    struct page *page = context;
    struct ticket ticket = page->ticket;
    if (slice != NULL && ticket.session->state == SESSION_LIVE) {
        fill(page, slice);
    } else {
        refuse_for_outage(ticket);
        page_free(page);
    }
    ticket_give_back(ticket);
}

void listing_of_cache(struct page *page)
{
    if (backplane_admits(page->ticket))
        ask(page, page->after);
    else
        page_free(page);
}
