/*
 * listings.c - the rows of INSPECT that belong to this broker.
 */
#include "broker/core/listings.h"

#include "broker/core/candidates.h"
#include "broker/core/outbox.h"
#include "broker/core/profile.h"
#include "proto/pack.h"

static void pack_topic(struct page *page, struct span name, struct topic *topic, bool cached)
{
    size_t subscribers = router_receivers(&page->ticket.broker->router, name, topic).count;
    page->work += subscribers / 8;

    struct crier_buffer *row = &page->rows;
    crier_pack_map(row, 6);
    crier_pack_str_pair(row, "topic", name);
    crier_pack_uint_pair(row, "subscribers", subscribers);
    crier_pack_uint_pair(row, "dispatched", topic != NULL ? topic->dispatched : 0);
    crier_pack_uint_pair(row, "unheard", topic != NULL ? topic->unheard : 0);
    crier_pack_uint_pair(row, "bytes", topic != NULL ? topic->bytes : 0);
    crier_pack_bool_pair(row, "cached", cached);
}

/* A merge of the router's topics and the cache's, which are both in the order of their names. */
bool list_topics_between(struct page *page, const struct index *entries, struct span end)
{
    struct broker *broker = page->ticket.broker;
    const struct index *topics = &broker->router.topics.by_name;
    struct index_node *routed = candidate_after(topics, page->after, page->match);
    struct index_node *stored = candidate_after(entries, page->after, page->match);

    while (routed != NULL || stored != NULL) {
        int order = stored == NULL   ? -1
                    : routed == NULL ? 1
                                     : span_compare(routed->name, stored->name);
        struct span name = order <= 0 ? routed->name : stored->name;
        if (end.size > 0 && span_compare(name, end) > 0)
            break;
        struct topic *topic = order <= 0 ? CONTAINER_OF(routed, struct topic, by_name) : NULL;
        bool cached =
            order >= 0 && CONTAINER_OF(stored, struct entry, by_topic)->expiry > broker->now;

        if ((topic != NULL || cached) && page_shows(page, name))
            pack_topic(page, name, topic, cached);
        if (!page_pass_topic(page, name))
            return false;
        if (order <= 0)
            routed = next_candidate(topics, routed, page->match);
        if (order >= 0)
            stored = next_candidate(entries, stored, page->match);
    }
    return true;
}

void list_topics(struct page *page)
{
    const struct broker *broker = page->ticket.broker;
    if (broker->backend->list_topics != NULL)
        broker->backend->list_topics(page);
    else
        page_send(page, !list_topics_between(page, &broker->cache.entries, (struct span){0}));
}

static void pack_who(struct crier_buffer *row, const struct session *session)
{
    crier_pack_uint_pair(row, "client", session_number(session));
    crier_pack_str_pair(row, "name", profile_name(session->profile));
}

static void pack_client(struct crier_buffer *row, const struct session *session)
{
    char address[ADDRESS_TEXT_SIZE];
    crier_pack_map(row, 8);
    pack_who(row, session);
    crier_pack_str_pair(row, "user", span_of(session->user != NULL ? session->user->name : ""));
    crier_pack_str_pair(row, "address", span_of(session_address(address, session)));
    crier_pack_bool_pair(row, "connected", session->link != NULL);
    crier_pack_uint_pair(row, "subscriptions", session->subscription_count);
    crier_pack_uint_pair(row, "backlog", outbox_backlog(session));
    crier_pack_uint_pair(row, "dropped", session->dropped);
}

void list_clients(struct page *page)
{
    struct index_node *node = index_after(&page->ticket.broker->roster.by_number, page->after);
    for (; node != NULL; node = index_next(node)) {
        const struct session *session = CONTAINER_OF(node, struct session, by_number);
        if (session->state == SESSION_LIVE)
            pack_client(&page->rows, session);
        if (!page_pass(page, node->name))
            break;
    }
    page_send(page, node != NULL);
}

/* A subscription's cursor is its client's number and then its pattern. Returns as page_pass(). */
static bool list_session(struct page *page, const struct session *session)
{
    uint8_t cursor[MAX_CURSOR];
    struct span number = span_copy(cursor, session->by_number.name), after = span_of("");
    if (span_starts_with(page->after, number))
        after = span_skip(page->after, number.size);
    else if (!page_pass(page, number))
        return false;

    for (struct index_node *node = index_after(&session->subscriptions, after); node != NULL;
         node = index_next(node)) {
        if (!user_may_read(page->ticket.session->user, node->name))
            continue;
        crier_pack_map(&page->rows, 4);
        pack_who(&page->rows, session);
        crier_pack_str_pair(&page->rows, "pattern", node->name);
        crier_pack_bool_pair(&page->rows, "latest",
                             CONTAINER_OF(node, struct subscription, by_pattern)->latest);
        size_t size = number.size + span_copy(cursor + number.size, node->name).size;
        if (!page_pass(page, (struct span){cursor, size}))
            return false;
    }
    return true;
}

void list_subscriptions(struct page *page)
{
    struct span number = page->after;
    if (number.size > sizeof(uint64_t))
        number.size = sizeof(uint64_t);
    struct index_node *node = index_from(&page->ticket.broker->roster.by_number, number);
    while (node != NULL && list_session(page, CONTAINER_OF(node, struct session, by_number)))
        node = index_next(node);
    page_send(page, node != NULL);
}
