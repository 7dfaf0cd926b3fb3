/*
 * exposition.c - the broker's stats in Prometheus's text format.
 *
 * No metric name or label comes from a client, so clients cannot add time series.
 */
#include "broker/daemon/exposition.h"

#include <inttypes.h>

static void write_description(struct evbuffer *out, const char *name, const char *type,
                              const char *help)
{
    evbuffer_add_printf(out, "# HELP crier_%s %s\n# TYPE crier_%s %s\n", name, help, name, type);
}

static void write_counter(struct evbuffer *out, const char *name, uint64_t value, const char *help)
{
    write_description(out, name, "counter", help);
    evbuffer_add_printf(out, "crier_%s %" PRIu64 "\n", name, value);
}

static void write_gauge(struct evbuffer *out, const char *name, uint64_t value, const char *help)
{
    write_description(out, name, "gauge", help);
    evbuffer_add_printf(out, "crier_%s %" PRIu64 "\n", name, value);
}

static void write_refusals(struct evbuffer *out, const struct counters *total)
{
    write_description(out, "refusals_total", "counter", "Errors sent to clients, by their code.");
    for (enum crier_code code = CRIER_CODE_UNKNOWN + 1; code < CRIER_CODE_COUNT; code++) {
        if (code != CRIER_CODE_REPLACED && code != CRIER_CODE_SHUTTING_DOWN)
            evbuffer_add_printf(out, "crier_refusals_total{code=\"%s\"} %" PRIu64 "\n",
                                crier_code_name(code), total->refused_by_code[code]);
    }
}

static void write_counters(struct evbuffer *out, const struct counters *total)
{
    write_counter(out, "connections_total", total->connections, "Connections accepted.");
    write_counter(out, "sessions_resumed_total", total->resumed, "Sessions resumed.");
    write_counter(out, "sessions_restored_total", total->restored,
                  "Sessions taken over from the last broker.");
    write_counter(out, "sessions_drained_total", total->drained,
                  "Clients that a drain has sent to other brokers.");
    write_counter(out, "requests_refused_total", total->refused,
                  "Requests answered with an error.");
    write_refusals(out, total);
    write_counter(out, "throttles_total", total->throttled,
                  "Times that a client waited for its user's rate.");
    write_counter(out, "holds_total", total->holds, "Times that a slow client held its senders.");
    write_counter(out, "messages_dispatched_total", total->dispatched, "Messages dispatched.");
    write_counter(out, "messages_delivered_total", total->delivered,
                  "Messages queued for a receiver.");
    write_counter(out, "messages_unheard_total", total->unheard, "Messages that had no receiver.");
    write_counter(out, "messages_dropped_total", total->dropped,
                  "Messages lost to a full backlog.");
    write_counter(out, "received_bytes_total", total->bytes_received, "Bytes read from clients.");
    write_counter(out, "sent_bytes_total", total->bytes_sent, "Bytes written to clients.");
}

static void write_gauges(struct evbuffer *out, const struct stats *stats,
                         const struct limits *limits)
{
    write_gauge(out, "uptime_seconds", stats->uptime_ms / 1000, "Time since the broker started.");
    write_gauge(out, "draining", stats->is_draining, "1 once a drain has begun.");
    write_gauge(out, "clients", stats->clients, "Clients, with the sessions that linger.");
    write_gauge(out, "max_clients", limits->max_clients, "The limit on crier_clients.");
    write_gauge(out, "subscriptions", stats->subscriptions, "Subscriptions of all clients.");
    write_gauge(out, "topics", stats->topics, "Topics that the broker keeps track of.");
    write_gauge(out, "cached_messages", stats->cached, "Messages in the cache.");
    write_gauge(out, "cache_bytes", stats->cache_bytes, "The size of the cache.");
    write_gauge(out, "max_cache_bytes", limits->max_cache, "The limit on crier_cache_bytes.");
    write_gauge(out, "memory_bytes", stats->memory_bytes,
                "The memory that counts against the limit.");
    write_gauge(out, "max_memory_bytes", limits->max_memory, "The limit on crier_memory_bytes.");
    if (stats->disk != HEALTH_NONE)
        write_gauge(out, "disk_up", stats->disk == HEALTH_OK,
                    "0 while the data directory is failing.");
}

static void write_backplane(struct evbuffer *out, const struct stats *of_broker,
                            const struct backplane *backplane)
{
    struct backplane_stats stats = {0};
#ifdef HAVE_HIREDIS
    stats = backplane_stats(backplane);
#else
    (void)backplane;
#endif
    write_gauge(out, "backplane_up", of_broker->backplane == HEALTH_OK,
                "0 while the back plane is down.");
    write_counter(out, "backplane_outages_total", stats.outages,
                  "Times that the back plane went down.");
    write_counter(out, "backplane_gaps_total", stats.gaps,
                  "Times that clients were told of a loss on the back plane.");
    write_counter(out, "backplane_takeovers_total", stats.takeovers,
                  "Sessions ended by a newer one on another broker.");
    write_gauge(out, "backplane_backlog_bytes", stats.backlog_bytes,
                "What Redis has yet to confirm.");
    write_gauge(out, "backplane_peers", stats.peers, "Other brokers that this one hears.");
    write_gauge(out, "local_cache_bytes", of_broker->local_cache_bytes,
                "The part of crier_cache_bytes that is on local topics.");
    if (stats.sentinel == HEALTH_NONE)
        return;
    write_gauge(out, "backplane_sentinel_up", stats.sentinel == HEALTH_OK,
                "0 while no sentinel names the master.");
    write_counter(out, "backplane_failovers_total", stats.failovers, "Moves to another master.");
}

void exposition_write(struct evbuffer *out, const struct broker *broker,
                      const struct backplane *backplane, bool has_discarded_sessions)
{
    struct stats stats = broker_stats(broker);
    write_description(out, "build_info", "gauge", "The version of crierd, as a label.");
    evbuffer_add_printf(out, "crier_build_info{version=\"%s\"} 1\n", PACKAGE_VERSION);
    write_counters(out, &stats.total);
    write_gauges(out, &stats, broker_limits(broker));
    if (backplane != NULL)
        write_backplane(out, &stats, backplane);
    if (stats.disk != HEALTH_NONE)
        write_gauge(out, "saved_sessions_discarded", has_discarded_sessions,
                    "1 if the broker found saved sessions at its start, and could not use them.");
}
