/*
 * page.c - the job that fills one page of an INSPECT listing.
 */
#include "broker/core/ops/page.h"

#include "broker/core/auth/users.h"
#include "broker/core/session/reply.h"
#include "proto/pack.h"

static void refuse_page(struct job *job)
{
    struct reply_handle handle = CONTAINER_OF(job, struct page, job)->scan.handle;
    broker_refuse(handle, CRIER_CODE_UNAVAILABLE, "the broker is restarting");
    session_end_job(handle.session);
}

struct page *ops_begin_page(struct broker *broker, struct reply_handle handle, uint64_t limit,
                            struct span after, struct span pattern, void (*step)(struct job *job))
{
    struct page *page = session_begin_job(handle.session, sizeof(*page), step);
    if (page == NULL)
        return NULL;
    page->job.end_now = refuse_page;
    page->broker = broker;
    page->limit = limit > 0 && limit < MAX_PAGE_ROWS ? (size_t)limit : MAX_PAGE_ROWS;
    page->scan.handle = handle;
    page->scan.history = 1;
    page->scan.after = span_copy(page->after_bytes, after);
    page->lists_all = pattern.size == 0;
    page->scan.pattern = page->lists_all ? span_of("#") : span_copy(page->pattern_bytes, pattern);
    return page;
}

bool ops_page_shows(const struct page *page, struct span topic)
{
    struct reply_handle handle = page->scan.handle;
    session_spend_work(&page->broker->all, topic.size / BYTES_MATCHED_PER_WORK);
    return session_is_listening(handle) && auth_allows(handle.session->user, RIGHT_READ, topic);
}

struct crier_buffer *ops_page_row(struct page *page)
{
    struct crier_buffer *rows = &page->broker->rows;
    if (page->row_count == 0)
        crier_buffer_clear(rows);
    page->has_new_row = true;
    return rows;
}

bool ops_page_pass(struct page *page, struct span cursor)
{
    struct sessions *all = &page->broker->all;
    struct crier_buffer *rows = &page->broker->rows;
    bool has_row = page->has_new_row;
    page->has_new_row = false;

    /* The first row is accepted whatever its size, or the listing would never get past it. */
    if (has_row && page->row_count > 0 &&
        (page->row_count == page->limit || rows->size > all->limits.max_frame)) {
        page->is_full = true;
        return false;
    }
    page->scan.after = span_copy(page->after_bytes, cursor);
    if (has_row) {
        page->row_count++;
        page->accepted_size = rows->size;
        page->next = span_copy(page->next_bytes, cursor);
    }
    session_spend_work(all, has_row ? WORK_OF_UPDATE / 2 : 2);
    page->is_full = !session_has_work_left(all);
    return !page->is_full;
}

static void send_page(struct page *page, bool has_more)
{
    struct crier_buffer *result = session_begin_reply(page->scan.handle);
    crier_pack_map(result, 2);
    crier_pack_key(result, "rows");
    crier_pack_array(result, page->row_count);
    crier_buffer_append(result, (struct span){page->broker->rows.data, page->accepted_size});
    crier_pack_key(result, "next");
    if (has_more)
        crier_pack_bin(result, page->next);
    else
        crier_pack_nil(result);
    session_end_reply(page->scan.handle);
}

void ops_page_end_slice(struct page *page, bool has_more)
{
    struct reply_handle handle = page->scan.handle;
    has_more |= page->is_full;
    page->is_full = false;
    if (!session_is_listening(handle) || (has_more && page->row_count == 0))
        return;
    if (page->row_count > 0 && page->broker->rows.failed)
        broker_refuse_for_memory(handle);
    else
        send_page(page, has_more);
    session_end_job(handle.session);
}
