/*
 * page.h - one page of an INSPECT listing.
 *
 * A listing goes through its candidates in order. For each it may pack a row, and then passes it,
 * giving the cursor that comes after it. A page ends when it is full or has cost enough work, so
 * it may have few rows, or none, and still a cursor.
 */
#ifndef CRIER_BROKER_PAGE_H
#define CRIER_BROKER_PAGE_H

#include "broker/core/reply.h"
#include "proto/topic.h"

enum {
    MAX_PAGE_ROWS = 1000,
    MAX_CURSOR = CRIER_MAX_TOPIC + 8
};

/* It points to nothing but its own members and what it owns; page_send() or page_free() frees it.
 */
struct page {
    struct ticket ticket;
    size_t limit;
    struct span after, match; /* Empty if they were not given. */

    struct crier_buffer rows;
    size_t row_count;
    size_t passed_size; /* Of `rows`, without the row that is being packed. */
    size_t work;        /* Candidates looked at; a listing adds what else it spends. */
    struct span next;

    uint8_t after_bytes[MAX_CURSOR], match_bytes[CRIER_MAX_TOPIC], next_bytes[MAX_CURSOR];
};

/* Copies the spans. NULL if memory is short. */
struct page *page_new(struct ticket ticket, uint64_t limit, struct span after, struct span match);
void page_free(struct page *page);

/* Whether the topic matches the page's pattern, and the asker may read it. */
bool page_shows(const struct page *page, struct span topic);

/* A row of "cache". `ttl_ms` is 0 if it never expires. */
void page_pack_entry(struct page *page, struct span topic, struct span args, uint64_t ttl_ms);

/* Accept this candidate, with the row packed for it if any. False: the page ended before it. */
bool page_pass(struct page *page, struct span cursor);

/* Likewise, but a topic that the asker may not read never becomes the cursor, which it is sent. */
bool page_pass_topic(struct page *page, struct span topic);

void page_send(struct page *page, bool more);

#endif
