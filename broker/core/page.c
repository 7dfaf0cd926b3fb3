/*
 * page.c - one page of an INSPECT listing.
 */
#include "broker/core/page.h"

#include "broker/core/broker.h"
#include "proto/pack.h"

#include <stdlib.h>

/* About a millisecond's worth, so that a listing does not stall other clients. */
enum {
    MAX_WORK = 8192
};

struct page *page_new(struct ticket ticket, uint64_t limit, struct span after, struct span match)
{
    struct page *page = calloc(1, sizeof(*page));
    if (page == NULL)
        return NULL;
    page->ticket = ticket;
    page->limit = limit > 0 && limit < MAX_PAGE_ROWS ? (size_t)limit : MAX_PAGE_ROWS;
    page->after = span_copy(page->after_bytes, after);
    page->match = span_copy(page->match_bytes, match);
    return page;
}

void page_free(struct page *page)
{
    if (page != NULL)
        crier_buffer_free(&page->rows);
    free(page);
}

bool page_shows(const struct page *page, struct span topic)
{
    return (page->match.size == 0 || crier_pattern_covers(page->match, topic)) &&
           user_may_read(page->ticket.session->user, topic);
}

void page_pack_entry(struct page *page, struct span topic, struct span args, uint64_t ttl_ms)
{
    struct crier_buffer *row = &page->rows;
    crier_pack_map(row, 3);
    crier_pack_str_pair(row, "topic", topic);
    crier_pack_key(row, "args");
    crier_buffer_append(row, args);
    crier_pack_key(row, "ttl_ms");
    if (ttl_ms > 0)
        crier_pack_uint(row, ttl_ms);
    else
        crier_pack_nil(row);
}

bool page_pass(struct page *page, struct span cursor)
{
    /* The first candidate always passes, or the listing would never get on. */
    bool too_long = page->row_count > 0 && page->rows.size > page->ticket.broker->limits.max_frame;
    if (page->next.size > 0 &&
        (too_long || page->row_count == page->limit || page->work > MAX_WORK)) {
        page->rows.size = page->passed_size;
        return false;
    }
    page->row_count += page->rows.size > page->passed_size;
    page->passed_size = page->rows.size;
    page->work++;
    page->next = span_copy(page->next_bytes, cursor);
    return true;
}

bool page_pass_topic(struct page *page, struct span topic)
{
    return !user_may_read(page->ticket.session->user, topic) || page_pass(page, topic);
}

void page_send(struct page *page, bool more)
{
    if (page->rows.failed) {
        refuse_for_memory(page->ticket);
    } else {
        struct crier_buffer *result = reply_begin(page->ticket);
        crier_pack_map(result, 2);
        crier_pack_key(result, "rows");
        crier_pack_array(result, page->row_count);
        crier_buffer_append(result, crier_buffer_span(&page->rows));
        crier_pack_key(result, "next");
        if (more)
            crier_pack_bin(result, page->next);
        else
            crier_pack_nil(result);
        reply_end(page->ticket);
    }
    page_free(page);
}
