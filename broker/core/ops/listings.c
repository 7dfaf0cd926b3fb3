/*
 * listings.c - the rows of INSPECT.
 */
#include "broker/core/ops/listings.h"

#include "broker/base/pattern_walk.h"
#include "broker/core/cache/split.h"
#include "broker/core/session/latest.h"
#include "broker/core/session/registry.h"
#include "broker/core/session/reply.h"
#include "proto/pack.h"

static struct page *page_of_job(struct job *job)
{
    return CONTAINER_OF(job, struct page, job);
}

static struct page *page_of_scan(struct scan *scan)
{
    return CONTAINER_OF(scan, struct page, scan);
}

/* ---- "cache" ---- */

static bool offer_entry(struct scan *scan, const struct cached_message *message)
{
    struct page *page = page_of_scan(scan);
    if (ops_page_shows(page, message->topic)) {
        struct crier_buffer *row = ops_page_row(page);
        crier_pack_map(row, 7);
        crier_pack_str_pair(row, "topic", message->topic);
        crier_pack_key(row, "args");
        crier_buffer_append(row, message->args);
        crier_pack_key(row, "ttl_ms");
        crier_pack_uint_or_nil(row, message->ttl_ms);
        crier_pack_uint_pair(row, "version", message->stamp.version);
        crier_pack_str_pair(row, "sender", message->stamp.sender);
        crier_pack_bool_pair(row, "owned", message->is_owned);
        crier_pack_uint_pair(row, "history", message->history);
    }
    return ops_page_pass(page, message->topic);
}

static void end_slice_of_cache(struct scan *scan, struct span last)
{
    struct page *page = page_of_scan(scan);
    if (!page->is_full && last.size > 0)
        ops_page_pass(page, last);
    ops_page_end_slice(page, last.size > 0);
}

static void fail_listing(struct scan *scan, enum crier_code code, const char *cause)
{
    if (!session_is_listening(scan->handle))
        return; /* The job is freed with its session. */
    broker_refuse(scan->handle, code, "%s", cause);
    session_end_job(scan->handle.session);
}

void ops_list_cache(struct job *job)
{
    struct page *page = page_of_job(job);
    page->scan.offer = offer_entry;
    page->scan.end_slice = end_slice_of_cache;
    page->scan.fail = fail_listing;
    cache_scan(&page->broker->router, &page->scan);
}

/* ---- "topics", which merges the router's topics into a scan of the cache ---- */

static size_t count_receivers(struct router *router, struct span name, struct topic *topic)
{
    struct receivers receivers = routing_find_receivers(router, name, topic);
    size_t count = 0;
    for (size_t i = 0; i < receivers.count; i++)
        count += receivers.list[i].session->state == SESSION_LIVE;
    session_spend_work(router->all, receivers.count);
    return count;
}

/* Returns as ops_page_pass() does. `topic` is NULL if the router has no record of the name. */
static bool list_topic(struct page *page, struct span name, struct topic *topic, bool is_cached)
{
    bool matches = page->lists_all || crier_pattern_covers(page->scan.pattern, name);
    if (ops_page_shows(page, name) && matches) {
        struct crier_buffer *row = ops_page_row(page);
        crier_pack_map(row, 6);
        crier_pack_str_pair(row, "topic", name);
        crier_pack_uint_pair(row, "subscribers",
                             count_receivers(&page->broker->router, name, topic));
        crier_pack_uint_pair(row, "dispatched", topic != NULL ? topic->dispatched : 0);
        crier_pack_uint_pair(row, "unheard", topic != NULL ? topic->unheard : 0);
        crier_pack_uint_pair(row, "bytes", topic != NULL ? topic->bytes : 0);
        crier_pack_bool_pair(row, "cached", is_cached);
    }
    return ops_page_pass(page, name);
}

/* List the router's topics before `end`; with an empty `end`, all that are left. */
static bool list_uncached_topics(struct page *page, struct span end)
{
    const struct index *index = &page->broker->router.topics.by_name;
    struct span pattern = page->scan.pattern;
    struct index_node *node = pattern_walk_after(index, page->scan.after, pattern);
    for (; node != NULL && (end.size == 0 || span_compare(node->name, end) < 0);
         node = pattern_walk_next(index, node, pattern)) {
        if (!list_topic(page, node->name, CONTAINER_OF(node, struct topic, by_name), false))
            return false;
    }
    return true;
}

static bool offer_name(struct scan *scan, const struct cached_message *message)
{
    struct span name = message->topic;
    struct page *page = page_of_scan(scan);
    return list_uncached_topics(page, name) &&
           list_topic(page, name, routing_find_topic(&page->broker->router.topics, name), true);
}

static void end_slice_of_topics(struct scan *scan, struct span last)
{
    struct page *page = page_of_scan(scan);
    if (!page->is_full && list_uncached_topics(page, last) && last.size > 0 &&
        !span_equal(last, scan->after)) {
        struct topic *topic = routing_find_topic(&page->broker->router.topics, last);
        if (topic != NULL)
            list_topic(page, last, topic, false);
        else
            ops_page_pass(page, last);
    }
    ops_page_end_slice(page, last.size > 0);
}

/* While the cache cannot be read, the other topics are still listed. */
static void list_topics_without_cache(struct scan *scan, enum crier_code code, const char *cause)
{
    (void)code;
    (void)cause;
    end_slice_of_topics(scan, span_of(""));
}

void ops_list_topics(struct job *job)
{
    struct page *page = page_of_job(job);
    page->scan.names_only = true;
    page->scan.offer = offer_name;
    page->scan.end_slice = end_slice_of_topics;
    page->scan.fail = list_topics_without_cache;
    cache_scan(&page->broker->router, &page->scan);
}

/* ---- "clients", "subscriptions" and "workers" ---- */

static void pack_who(struct crier_buffer *row, const struct session *session)
{
    crier_pack_uint_pair(row, "client", session_number(session));
    crier_pack_str_pair(row, "name", session_name(session));
}

static void pack_client(struct crier_buffer *row, const struct session *session)
{
    char address[PEER_ADDRESS_TEXT_SIZE];
    crier_pack_map(row, 8);
    pack_who(row, session);
    crier_pack_str_pair(row, "user", span_of(session->user != NULL ? session->user->name : ""));
    crier_pack_str_pair(row, "address", span_of(peer_address_format(address, &session->address)));
    crier_pack_bool_pair(row, "connected", session->connection != NULL);
    crier_pack_uint_pair(row, "subscriptions", session_subscription_count(session));
    crier_pack_uint_pair(row, "backlog", session_backlog(session));
    crier_pack_uint_pair(row, "dropped", session->dropped);
}

void ops_list_clients(struct job *job)
{
    struct page *page = page_of_job(job);
    struct session *session = session_at_or_after(&page->broker->all, page->scan.after);
    if (session != NULL && span_equal(session->by_number.name, page->scan.after))
        session = session_next(session);
    for (; session != NULL; session = session_next(session)) {
        if (session->state == SESSION_LIVE)
            pack_client(ops_page_row(page), session);
        if (!ops_page_pass(page, session->by_number.name))
            break;
    }
    ops_page_end_slice(page, false);
}

static void pack_subscription(struct crier_buffer *row, const struct session *session,
                              struct index_node *node)
{
    crier_pack_map(row, 4);
    pack_who(row, session);
    crier_pack_str_pair(row, "pattern", node->name);
    crier_pack_bool_pair(row, "latest",
                         CONTAINER_OF(node, struct subscription, by_pattern)->options.latest);
}

static void pack_service(struct crier_buffer *row, const struct session *session,
                         struct index_node *node)
{
    const struct service *service = CONTAINER_OF(node, struct service, by_pattern);
    crier_pack_map(row, 6);
    pack_who(row, session);
    crier_pack_str_pair(row, "pattern", node->name);
    crier_pack_uint_pair(row, "concurrency", service->concurrency);
    crier_pack_uint_pair(row, "open", service->open);
    crier_pack_uint_pair(row, "answered", service->answered);
}

/* The cursor of a row is its client's number and then its pattern. */
static bool list_patterns_of(struct page *page, const struct session *session, bool lists_workers)
{
    uint8_t cursor[MAX_SCAN_CURSOR];
    struct span number = span_copy(cursor, session->by_number.name), after = span_of("");
    if (span_starts_with(page->scan.after, number))
        after = span_skip(page->scan.after, number.size);
    else if (!ops_page_pass(page, number))
        return false;

    const struct worker *worker = routing_worker_of(session);
    if (session->state != SESSION_LIVE || (lists_workers && worker == NULL))
        return true;
    const struct index *patterns = lists_workers ? &worker->services : &session->subscriptions;
    for (struct index_node *node = index_after(patterns, after); node; node = index_next(node)) {
        if (ops_page_shows(page, node->name))
            (lists_workers ? pack_service : pack_subscription)(ops_page_row(page), session, node);
        size_t size = number.size + span_copy(cursor + number.size, node->name).size;
        if (!ops_page_pass(page, (struct span){cursor, size}))
            return false;
    }
    return true;
}

static void list_patterns(struct page *page, bool lists_workers)
{
    struct span number = page->scan.after;
    if (number.size > SESSION_NUMBER_SIZE)
        number.size = SESSION_NUMBER_SIZE;
    struct session *session = session_at_or_after(&page->broker->all, number);
    while (session != NULL && list_patterns_of(page, session, lists_workers))
        session = session_next(session);
    ops_page_end_slice(page, false);
}

void ops_list_subscriptions(struct job *job)
{
    list_patterns(page_of_job(job), false);
}

void ops_list_workers(struct job *job)
{
    list_patterns(page_of_job(job), true);
}
