/*
 * inspect.c - INSPECT: the broker's stats, or a page of a listing.
 */
#include "broker/core/ops/inspect.h"

#include "broker/core/ops/listings.h"
#include "broker/core/session/memory.h"
#include "broker/core/session/reply.h"
#include "proto/pack.h"

static const struct listing {
    const char *name;
    void (*step)(struct job *job);
    bool takes_match;
} listings[] = {
    {"topics", ops_list_topics, true},    {"cache", ops_list_cache, true},
    {"clients", ops_list_clients, false}, {"subscriptions", ops_list_subscriptions, false},
    {"workers", ops_list_workers, false},
};

struct stats broker_stats(const struct broker *broker)
{
    const struct backend *backend = broker->router.backend;
    struct backend_status status = backend->status(backend);
    enum health backplane = status.is_failing ? HEALTH_FAILING : HEALTH_OK;
    bool has_backplane = backend != broker->router.local_backend;
    const struct entries *local = &broker->cache.entries;
    return (struct stats){
        .total = broker->all.total,
        .uptime_ms = (broker->desc.clock() - broker->started) / 1000,
        .clients = broker->all.registry.live_count,
        .subscriptions = broker->router.subscription_count,
        .topics = broker->router.topics.by_hash.count,
        .cached = status.cached + (has_backplane ? local->count : 0),
        .cache_bytes = status.cache_bytes + (has_backplane ? local->bytes : 0),
        .local_cache_bytes = local->bytes,
        .memory_bytes = session_memory_used(&broker->all),
        .disk = broker->cache.journal.health,
        .backplane = has_backplane ? backplane : HEALTH_NONE,
        .is_draining = broker->drain.has_begun,
    };
}

static void reply_with_stats(const struct request *request)
{
    static const char *const healths[] = {
        [HEALTH_NONE] = "none", [HEALTH_OK] = "ok", [HEALTH_FAILING] = "failing"};
    const struct stats stats = broker_stats(request->broker);
    const struct {
        const char *name;
        uint64_t value;
    } numbers[] = {
        {"uptime_ms", stats.uptime_ms},
        {"clients", stats.clients},
        {"subscriptions", stats.subscriptions},
        {"topics", stats.topics},
        {"cached", stats.cached},
        {"cache_bytes", stats.cache_bytes},
        {"memory_bytes", stats.memory_bytes},
        {"dispatched", stats.total.dispatched},
        {"delivered", stats.total.delivered},
        {"unheard", stats.total.unheard},
        {"dropped", stats.total.dropped},
        {"connections", stats.total.connections},
        {"resumed", stats.total.resumed},
        {"refused", stats.total.refused},
        {"throttled", stats.total.throttled},
        {"holds", stats.total.holds},
        {"bytes_received", stats.total.bytes_received},
        {"bytes_sent", stats.total.bytes_sent},
    };
    const size_t count = sizeof(numbers) / sizeof(*numbers);

    struct crier_buffer *result = session_begin_reply(request->handle);
    crier_pack_map(result, count + 3);
    crier_pack_str_pair(result, "version", span_of(PACKAGE_VERSION));
    for (size_t i = 0; i < count; i++)
        crier_pack_uint_pair(result, numbers[i].name, numbers[i].value);
    crier_pack_str_pair(result, "disk", span_of(healths[stats.disk]));
    crier_pack_str_pair(result, "backplane", span_of(healths[stats.backplane]));
    session_end_reply(request->handle);
    session_spend_work(&request->broker->all, 4 * WORK_OF_UPDATE);
}

static void begin_listing(struct request *request, const struct listing *listing)
{
    uint64_t limit = 0;
    struct span after = {0}, match = {0};
    const struct option_spec options[] = {
        {"limit", .number = &limit},
        {"after", .bytes = &after},
        {listing->takes_match ? "match" : NULL, .text = &match},
        {0},
    };
    if (!ops_take_options(request, options) ||
        (match.data != NULL && !ops_check_pattern(request, match)))
        return;
    if (after.size > MAX_SCAN_CURSOR)
        broker_refuse(request->handle, CRIER_CODE_BAD_REQUEST,
                      "INSPECT: after is not the next of any page");
    else if (!ops_begin_page(request->broker, request->handle, limit, after, match, listing->step))
        broker_refuse_for_memory(request->handle);

    /* The page begins with a turn of its own, so that it has a useful number of rows. */
    session_spend_work(&request->broker->all, WORK_OF_TURN);
}

void ops_inspect(struct request *request)
{
    const struct user_desc *user = request->handle.session->user;
    struct span what;
    if (!ops_take_text(&what, request, "name of the listing"))
        return;
    if (user != NULL && !user->may_inspect) {
        broker_refuse(request->handle, CRIER_CODE_DENIED, "user %s may not inspect the broker",
                      user->name);
        return;
    }
    for (size_t i = 0; i < sizeof(listings) / sizeof(*listings); i++) {
        if (span_is(what, listings[i].name)) {
            begin_listing(request, &listings[i]);
            return;
        }
    }
    if (!span_is(what, "broker"))
        broker_refuse(request->handle, CRIER_CODE_UNSUPPORTED,
                      "INSPECT knows broker, topics, cache, clients, subscriptions and workers");
    else if (ops_take_options(request, (const struct option_spec[]){{0}}))
        reply_with_stats(request);
}
