/*
 * op_inspect.c - INSPECT: the broker's figures, or a page of a listing.
 */
#include "broker/core/broker.h"
#include "broker/core/listings.h"
#include "broker/core/ops.h"
#include "proto/pack.h"

static void reply_figures(struct ticket ticket)
{
    static const char *const healths[] = {
        [HEALTH_NONE] = "none", [HEALTH_OK] = "ok", [HEALTH_FAILING] = "failing"};
    const struct figures now = broker_figures(ticket.broker);
    const struct {
        const char *name;
        uint64_t value;
    } numbers[] = {
        {"uptime_ms", now.uptime_ms},
        {"clients", now.clients},
        {"subscriptions", now.subscriptions},
        {"topics", now.topics},
        {"cached", now.cached},
        {"cache_bytes", now.cache_bytes},
        {"memory_bytes", now.memory_bytes},
        {"dispatched", now.total.dispatched},
        {"delivered", now.total.delivered},
        {"unheard", now.total.unheard},
        {"dropped", now.total.dropped},
        {"connections", now.total.connections},
        {"resumed", now.total.resumed},
        {"refused", now.total.refused},
        {"holds", now.total.holds},
        {"bytes_received", now.total.bytes_received},
        {"bytes_sent", now.total.bytes_sent},
    };
    const size_t count = sizeof(numbers) / sizeof(*numbers);

    struct crier_buffer *result = reply_begin(ticket);
    crier_pack_map(result, count + 3);
    crier_pack_str_pair(result, "version", span_of(PACKAGE_VERSION));
    for (size_t i = 0; i < count; i++)
        crier_pack_uint_pair(result, numbers[i].name, numbers[i].value);
    crier_pack_str_pair(result, "disk", span_of(healths[now.disk]));
    crier_pack_str_pair(result, "backplane", span_of(healths[now.backplane]));
    reply_end(ticket);
}

static void run_listing(struct request *request, void (*list)(struct page *page), bool takes_match)
{
    uint64_t limit = 0;
    struct span after = {0}, match = {0};
    const struct option_spec options[] = {
        {"limit", .number = &limit},
        {"after", .bytes = &after},
        {takes_match ? "match" : NULL, .text = &match},
        {0},
    };
    if (!take_options(request, options) || (match.data != NULL && !check_pattern(request, match)))
        return;
    if (after.size > MAX_CURSOR) {
        refuse(request->ticket, FAULT_BAD_REQUEST, "INSPECT: after is not the next of any page");
        return;
    }
    struct page *page = page_new(request->ticket, limit, after, match);
    if (page != NULL)
        list(page);
    else
        refuse_for_memory(request->ticket);
}

void op_inspect(struct request *request)
{
    struct ticket ticket = request->ticket;
    const struct user *user = ticket.session->user;
    struct span what;
    if (!take_text(&what, request, "name of the listing"))
        return;

    if (user != NULL && !user->inspect)
        refuse(ticket, FAULT_DENIED, "user %s may not inspect the broker", user->name);
    else if (span_is(what, "topics"))
        run_listing(request, list_topics, true);
    else if (span_is(what, "cache"))
        run_listing(request, ticket.broker->backend->list, true);
    else if (span_is(what, "clients"))
        run_listing(request, list_clients, false);
    else if (span_is(what, "subscriptions"))
        run_listing(request, list_subscriptions, false);
    else if (!span_is(what, "broker"))
        refuse(ticket, FAULT_UNSUPPORTED,
               "INSPECT knows broker, topics, cache, clients and subscriptions");
    else if (take_options(request, (const struct option_spec[]){{0}}))
        reply_figures(ticket);
}
