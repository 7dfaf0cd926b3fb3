/*
 * peers.c - crier beside the other brokers, with resumable sessions on.
 *
 * A window lets every broker write at least 50 kB at a time to each receiver. A window is not much
 * larger than that, because the slowest brokers take seconds to deliver one.
 */
#include "tests/bench/generator/probe.h"
#include "tests/bench/suites/measure.h"

#define IDLE_MEMORY "memory each"
#define USED_MEMORY "after a message"

enum {
    BYSTANDERS = 100,
    EXACT_SUBSCRIPTIONS = 100000,
    WILD_SUBSCRIPTIONS = 10000,
    GATHER_MS = 4,
};

static const struct entrant everyone[] = {
    {.name = "crier", .broker = &broker_crier},
    {.name = "NATS", .broker = &broker_nats},
    {.name = "Redis", .broker = &broker_redis},
    {.name = "Valkey", .broker = &broker_valkey},
    {.name = "Mosquitto", .broker = &broker_mosquitto},
    {.name = "ZeroMQ", .broker = &broker_zeromq},
    {.name = "relay", .broker = &broker_relay},
    {0},
};

static const struct entrant real_brokers[] = {
    {.name = "crier", .broker = &broker_crier},
    {.name = "NATS", .broker = &broker_nats},
    {.name = "Redis", .broker = &broker_redis},
    {.name = "Valkey", .broker = &broker_valkey},
    {.name = "Mosquitto", .broker = &broker_mosquitto},
    {.name = "ZeroMQ", .broker = &broker_zeromq},
    {0},
};

static const struct entrant with_gathering[] = {
    {.name = "crier", .broker = &broker_crier},
    {.name = "crier, 4 ms", .broker = &broker_crier, .gather_ms = GATHER_MS},
    {.name = "NATS", .broker = &broker_nats},
    {.name = "Redis", .broker = &broker_redis},
    {.name = "Valkey", .broker = &broker_valkey},
    {.name = "Mosquitto", .broker = &broker_mosquitto},
    {.name = "ZeroMQ", .broker = &broker_zeromq},
    {.name = "relay", .broker = &broker_relay},
    {.name = "relay, 4 ms", .broker = &broker_relay, .gather_ms = GATHER_MS},
    {0},
};

/* Add clients whose subscriptions are all different, and match nothing that is sent. */
static void add_bystanders(struct crowd *crowd, const struct server *server, unsigned first_topic)
{
    struct client *bystanders[BYSTANDERS];
    for (unsigned i = 0; i < BYSTANDERS; i++)
        bystanders[i] = client_new(crowd, server, (struct role){.receives = true});
    crowd_await_answers(crowd);
    for (unsigned i = first_topic; i < EXACT_SUBSCRIPTIONS + WILD_SUBSCRIPTIONS; i++) {
        struct client *client = bystanders[i % BYSTANDERS];
        struct topic topic = topic_numbered(i, i >= EXACT_SUBSCRIPTIONS);
        client->dialect->subscribe(client, &topic);
    }
    crowd_sync(crowd);
    await_idle(server, crowd);
}

static void run_among_bystanders(const struct workload *workload, const struct entrant *entrant)
{
    struct server *server = start_server((struct server){.entrant = entrant});
    struct traffic *traffic = start_traffic(workload->shape, server, 1);
    add_bystanders(traffic->crowd, server, workload->shape.topics);
    struct reading reading = measure_traffic(traffic, server, 1);
    report_traffic(traffic, &reading);
}

static double memory_when_idle(const struct server *server, struct crowd *crowd)
{
    crowd_await_acks(crowd);
    await_idle(server, crowd);
    return server_resident_bytes(server);
}

/* This measures how much the process grows. The kernel's memory for the sockets is not counted. */
static void run_idle(const struct workload *workload, const struct entrant *entrant)
{
    struct server *server = start_server((struct server){.entrant = entrant, .saves_memory = true});
    await_idle(server, start_client(server, (struct role){.sends = true})->crowd);
    double empty = server_resident_bytes(server), subscribers = workload->shape.rooms;

    struct traffic *traffic = start_traffic(workload->shape, server, 1);
    report(IDLE_MEMORY, UNIT_BYTES,
           (memory_when_idle(server, traffic->crowd) - empty) / subscribers);
    traffic_run_count(traffic, 1);
    report(USED_MEMORY, UNIT_BYTES,
           (memory_when_idle(server, traffic->crowd) - empty) / subscribers);
}

static void run_beside_flood(const struct workload *workload, const struct entrant *entrant)
{
    struct server *server = start_server((struct server){.entrant = entrant});
    struct probe *probe = probe_new(server);
    struct traffic *flood = start_traffic(workload->shape, server, 1);
    probe_start(probe);
    traffic_run(flood, settings.duration);
    double rate = (double)flood->deliveries * SECOND / (double)(now() - flood->began);
    report_delays(probe_stop(probe));
    report("flood's deliveries/s", UNIT_PER_SECOND, rate);
}

static const struct workload workloads[] = {
    {
        .name = "one-to-one",
        .title = "1 → 1",
        .run = run_shape,
        .shape = {.window = 16384},
        .entrants = everyone,
        .targets = {{"crier", CPU_A_DELIVERY, RULE_LEADS_BY, 5, NULL}},
        .charted = CPU_A_DELIVERY,
    },
    {
        .name = "fan-in",
        .title = "100 → 1",
        .run = run_shape,
        .shape = {.senders = 100, .window = 512},
        .entrants = everyone,
        .targets = {{"crier", CPU_A_DELIVERY, RULE_LEADS_BY, 5, NULL}},
        .charted = CPU_A_DELIVERY,
    },
    {
        .name = "fan-out",
        .title = "1 → 100",
        .run = run_shape,
        .shape = {.receivers = 100, .window = 2048},
        .entrants = everyone,
        .targets = {{"crier", CPU_A_DELIVERY, RULE_LEADS_BY, 5, NULL}},
        .charted = CPU_A_DELIVERY,
    },
    {
        .name = "rooms",
        .title = "100 rooms of 10, all sending flat out",
        .run = run_shape,
        .shape = {.topology = TOPOLOGY_MEMBERS, .rooms = 100, .senders = 10, .window = 64},
        .entrants = everyone,
        .targets = {{"crier", CPU_A_DELIVERY, RULE_LEADS_BY, 5, NULL}},
        .charted = CPU_A_DELIVERY,
    },
    {
        .name = "topics",
        .title = "1 → 1 among 110,000 subscriptions",
        .run = run_among_bystanders,
        .shape = {.topics = 10000, .window = 2048},
        .entrants = real_brokers,
        .targets = {{"crier", CPU_A_DELIVERY, RULE_LEADS_BY, 10, NULL}},
        .charted = CPU_A_DELIVERY,
    },
    {
        .name = "large",
        .title = "1 → 10, 16 KiB",
        .run = run_shape,
        .shape = {.receivers = 10, .payload = 16 << 10, .window = 64},
        .entrants = everyone,
        .targets = {{"crier", CPU_A_DELIVERY, RULE_LEADS_BY, 1.3, NULL}},
        .charted = CPU_A_DELIVERY,
    },
    {
        .name = "round-trip",
        .title = "Round trip between two clients",
        .run = run_shape,
        .shape = {.topology = TOPOLOGY_PING_PONG},
        .entrants = everyone,
        .targets = {{"crier", MEDIAN, RULE_COSTS_AT_MOST, 1, NULL},
                    {"crier", P99, RULE_COSTS_AT_MOST, 1, NULL}},
        .charted = MEDIAN,
    },
    {
        .name = "60hz",
        .title = "10 rooms of 10, all sending at 60 Hz",
        .run = run_shape,
        .shape = {.topology = TOPOLOGY_MEMBERS, .rooms = 10, .senders = 10, .hz = 60},
        .entrants = with_gathering,
        .targets = {{"crier", CPU_A_DELIVERY, RULE_COSTS_AT_MOST, 1, NULL},
                    {"crier, 4 ms", CPU_A_DELIVERY, RULE_COSTS_AT_MOST, 0.5, NULL},
                    {"crier, 4 ms", P99, RULE_AT_MOST, 6 * MILLISECOND, NULL}},
        .charted = CPU_A_DELIVERY,
    },
    {
        .name = "idle",
        .title = "10,000 idle subscribers",
        .run = run_idle,
        .shape = {.topology = TOPOLOGY_ONE_SENDER, .rooms = 10000},
        .entrants = real_brokers,
        .targets = {{"crier", IDLE_MEMORY, RULE_COSTS_AT_MOST, 0.5, NULL},
                    {"crier", USED_MEMORY, RULE_COSTS_AT_MOST, 0.5, NULL}},
        .charted = IDLE_MEMORY,
    },
    {
        .name = "beside-flood",
        .title = "Round trip of a quiet pair, while 1 → 1 floods",
        .run = run_beside_flood,
        .shape = {.window = 16384},
        .entrants = everyone,
    },
    {0},
};

const struct suite suite_peers = {"peers", workloads};
