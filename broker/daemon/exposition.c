/*
 * exposition.c - the broker's figures in Prometheus's text format.
 *
 * No client's text is a name or a label, so the series are the same whatever the games do.
 */
#include "broker/daemon/exposition.h"

#include <inttypes.h>

static void describe(struct evbuffer *out, const char *name, const char *type, const char *help)
{
    evbuffer_add_printf(out, "# HELP crier_%s %s\n# TYPE crier_%s %s\n", name, help, name, type);
}

static void counter(struct evbuffer *out, const char *name, uint64_t value, const char *help)
{
    describe(out, name, "counter", help);
    evbuffer_add_printf(out, "crier_%s %" PRIu64 "\n", name, value);
}

static void gauge(struct evbuffer *out, const char *name, uint64_t value, const char *help)
{
    describe(out, name, "gauge", help);
    evbuffer_add_printf(out, "crier_%s %" PRIu64 "\n", name, value);
}

static void write_counters(struct evbuffer *out, const struct counters *total)
{
    counter(out, "connections_total", total->connections, "Connections accepted.");
    counter(out, "sessions_resumed_total", total->resumed, "Sessions resumed.");
    counter(out, "requests_refused_total", total->refused, "Requests answered with an error.");
    counter(out, "holds_total", total->holds, "Times that a slow client held its senders.");
    counter(out, "messages_dispatched_total", total->dispatched, "Messages dispatched.");
    counter(out, "messages_delivered_total", total->delivered, "Messages queued for a receiver.");
    counter(out, "messages_unheard_total", total->unheard, "Messages that had no receiver.");
    counter(out, "messages_dropped_total", total->dropped, "Messages lost to a full backlog.");
    counter(out, "received_bytes_total", total->bytes_received, "Bytes read from clients.");
    counter(out, "sent_bytes_total", total->bytes_sent, "Bytes written to clients.");
}

static void write_gauges(struct evbuffer *out, const struct figures *now,
                         const struct limits *limits)
{
    gauge(out, "uptime_seconds", now->uptime_ms / 1000, "Time since the broker started.");
    gauge(out, "clients", now->clients, "Clients, with the sessions that linger.");
    gauge(out, "max_clients", limits->max_clients, "The limit on crier_clients.");
    gauge(out, "subscriptions", now->subscriptions, "Subscriptions of all clients.");
    gauge(out, "topics", now->topics, "Topics that the broker keeps track of.");
    gauge(out, "cached_messages", now->cached, "Messages in the cache.");
    gauge(out, "cache_bytes", now->cache_bytes, "The size of the cache.");
    gauge(out, "max_cache_bytes", limits->max_cache, "The limit on crier_cache_bytes.");
    gauge(out, "memory_bytes", now->memory_bytes, "The buffers of all clients together.");
    gauge(out, "max_memory_bytes", limits->max_memory, "The limit on crier_memory_bytes.");
    if (now->disk != HEALTH_NONE)
        gauge(out, "disk_up", now->disk == HEALTH_OK, "0 while the data directory is failing.");
    if (now->backplane != HEALTH_NONE)
        gauge(out, "backplane_up", now->backplane == HEALTH_OK, "0 while the back plane is down.");
}

void exposition_write(struct evbuffer *out, const struct figures *figures,
                      const struct limits *limits)
{
    describe(out, "build_info", "gauge", "The version of crierd, as a label.");
    evbuffer_add_printf(out, "crier_build_info{version=\"%s\"} 1\n", PACKAGE_VERSION);
    write_counters(out, &figures->total);
    write_gauges(out, figures, limits);
}
