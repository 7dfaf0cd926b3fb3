/*
 * sessions.c - what it costs to lose nothing: resumable sessions, the durable cache, and holds.
 */
#include "tests/bench/generator/dialect_crier.h"
#include "tests/bench/generator/probe.h"
#include "tests/bench/suites/measure.h"

#include <inttypes.h>

#define STORE_RATE "acknowledged/s"
#define LOAD_TIME "time to load"
#define STALLS "stalls"

enum {
    WRITERS = 100,
    KEYS_A_WRITER = 100,
    PIPELINE = 32,
    MILLION = 1000000,
    BURST_BYTES = 200 * MILLION,
};

static const struct entrant on_and_off[] = {
    {.name = "resumable", .broker = &broker_crier},
    {.name = "plain", .broker = &broker_crier, .plain = true},
    {0},
};

static const struct entrant durable_stores[] = {
    {.name = "crier", .broker = &broker_crier},
    {.name = "Redis", .broker = &broker_redis},
    {.name = "Valkey", .broker = &broker_valkey},
    {0},
};

/* The size is how many writes each writer keeps in flight. */
static const struct entrant write_loads[] = {
    {.name = "no writes", .broker = &broker_crier},
    {.name = "1 in flight", .broker = &broker_crier, .size = 1},
    {.name = "32 in flight", .broker = &broker_crier, .size = PIPELINE},
    {0},
};

/* ---- Durable writes ---- */

struct writers {
    struct crowd *crowd;
    struct client *clients[WRITERS];
    uint64_t sent[WRITERS];
};

static void connect_writers(struct writers *writers, const struct server *server)
{
    *writers = (struct writers){.crowd = crowd_new()};
    for (unsigned i = 0; i < WRITERS; i++)
        writers->clients[i] = client_new(writers->crowd, server, (struct role){.stores = true});
    crowd_await_answers(writers->crowd);
}

/* Each writer cycles through keys of its own, and never writes a value that is already there. */
static void write_next(struct writers *writers, unsigned index)
{
    struct client *client = writers->clients[index];
    uint64_t payload[SMALL_PAYLOAD / sizeof(uint64_t)] = {writers->sent[index]++};
    struct topic key =
        topic_numbered(index * KEYS_A_WRITER + (unsigned)(payload[0] % KEYS_A_WRITER), false);
    client->dialect->store(client, &key, (struct span){(const uint8_t *)payload, sizeof(payload)});
}

/* Returns how many writes were acknowledged per second. */
static double keep_writing(struct writers *writers, unsigned in_flight, int64_t duration)
{
    int64_t began = now(), end = began + duration;
    double count = 0;
    while (now() < end) {
        for (unsigned i = 0; i < WRITERS; i++) {
            for (; writers->clients[i]->awaited < in_flight; count++)
                write_next(writers, i);
        }
        crowd_step(writers->crowd, end);
    }
    crowd_await_answers(writers->crowd);
    return count * SECOND / (double)(now() - began);
}

static void run_writes(const struct workload *workload, const struct entrant *entrant)
{
    struct server *server = start_server((struct server){.entrant = entrant, .durable = true});
    struct writers writers;
    connect_writers(&writers, server);
    keep_writing(&writers, workload->shape.window, settings.duration / 4);
    report(STORE_RATE, UNIT_PER_SECOND,
           keep_writing(&writers, workload->shape.window, settings.duration));
}

static void run_beside_writes(const struct workload *workload, const struct entrant *entrant)
{
    (void)workload;
    struct server *server = start_server((struct server){.entrant = entrant, .durable = true});
    struct probe *probe = probe_new(server);
    struct writers writers;
    connect_writers(&writers, server);
    probe_start(probe);
    double rate = keep_writing(&writers, entrant->size, 2 * settings.duration);
    report_delays(probe_stop(probe));
    report(STORE_RATE, UNIT_PER_SECOND, rate);
}

/* This times the start up to the first answer, with the file in the kernel's cache. */
static void run_load(const struct workload *workload, const struct entrant *entrant)
{
    (void)workload;
    struct server *server = start_server((struct server){.entrant = entrant, .durable = true});
    struct client *writer = start_client(server, (struct role){.stores = true});
    fill_cache(writer, 0, MILLION, 0);
    client_hang_up(writer);
    server_stop(server);

    int64_t began = now();
    server_start(server);
    uint64_t count = read_stat(start_client(server, (struct role){0}), "cached");
    if (count != MILLION)
        fail("%" PRIu64 " entries of a million were loaded", count);
    report(LOAD_TIME, UNIT_NANOSECONDS, (double)(now() - began));
    report("memory", UNIT_BYTES, server_resident_bytes(server));
}

/* ---- A paused subscriber ---- */

/* This fails unless the paused subscriber's messages and gaps come to exactly what was sent. */
static void run_paused(const struct workload *workload, const struct entrant *entrant)
{
    struct server *server = start_server((struct server){.entrant = entrant});
    struct traffic *traffic = start_traffic(workload->shape, server, 1);
    struct receiver *paused = &traffic->rooms[0].receivers[1];
    uint32_t count = (uint32_t)(BURST_BYTES / workload->shape.payload);

    paused->lags = true;
    client_set_paused(paused->client, true);
    traffic_run_count(traffic, count);
    report(LONGEST, UNIT_NANOSECONDS, (double)traffic->delays.longest);
    report(STALLS, UNIT_COUNT, traffic->stalls);

    traffic_begin(traffic);
    client_set_paused(paused->client, false);
    while (paused->next[0] < count)
        crowd_await(traffic->crowd, "the rest of the gap");
    report("sent", UNIT_COUNT, count);
    report("paused one got", UNIT_COUNT, (double)traffic->deliveries);
    report("was told it missed", UNIT_COUNT, (double)paused->missed);

    paused->lags = false;
    traffic_run_count(traffic, count + 1);
}

static const struct workload workloads[] = {
    {
        .name = "sessions-1",
        .title = "Resumable sessions on and off, 1 → 1",
        .run = run_shape,
        .shape = {.window = 16384},
        .entrants = on_and_off,
        .targets = {{"resumable", DELIVERY_RATE, RULE_LEADS_BY, 0.85, "plain"},
                    {"resumable", CPU_A_DELIVERY, RULE_LEADS_BY, 0.85, "plain"}},
    },
    {
        .name = "sessions-100",
        .title = "Resumable sessions on and off, 1 → 100",
        .run = run_shape,
        .shape = {.receivers = 100, .window = 2048},
        .entrants = on_and_off,
        .targets = {{"resumable", DELIVERY_RATE, RULE_LEADS_BY, 0.85, "plain"},
                    {"resumable", CPU_A_DELIVERY, RULE_LEADS_BY, 0.85, "plain"}},
    },
    {
        .name = "durable",
        .title = "Durable writes of 100 clients, each with 1 in flight",
        .run = run_writes,
        .shape = {.window = 1},
        .entrants = durable_stores,
        .targets = {{"crier", STORE_RATE, RULE_AT_LEAST, 20000, NULL},
                    {"crier", STORE_RATE, RULE_LEADS_BY, 1, NULL}},
    },
    {
        .name = "durable-piped",
        .title = "Durable writes of 100 clients, each with 32 in flight",
        .run = run_writes,
        .shape = {.window = PIPELINE},
        .entrants = durable_stores,
        .targets = {{"crier", STORE_RATE, RULE_AT_LEAST, 20000, NULL},
                    {"crier", STORE_RATE, RULE_LEADS_BY, 1, NULL}},
    },
    {
        .name = "beside-writes",
        .title = "Round trip of a quiet pair, while 100 clients write durably",
        .run = run_beside_writes,
        .entrants = write_loads,
    },
    {
        .name = "load",
        .title = "Starting with a million entries on disk",
        .run = run_load,
        .entrants = crier_alone,
        .targets = {{"crier", LOAD_TIME, RULE_AT_MOST, 5 * SECOND, NULL}},
    },
    {
        .name = "paused",
        .title = "A healthy subscriber's delays, while another is paused under 200 MB",
        .run = run_paused,
        .shape = {.receivers = 2, .payload = 1000, .window = 256},
        .entrants = crier_alone,
        .targets = {{"crier", LONGEST, RULE_AT_MOST, 250 * MILLISECOND, NULL},
                    {"crier", STALLS, RULE_AT_MOST, 1, NULL}},
    },
    {0},
};

const struct suite suite_sessions = {"sessions", workloads};
