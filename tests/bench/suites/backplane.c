/*
 * backplane.c - several brokers joined through Redis.
 *
 * Redis and all the brokers share one core. So only the CPU per delivery tells what each would do
 * on a machine of its own. The deliveries per second are those of all together on one core.
 */
#include "tests/bench/suites/measure.h"

#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#define BROKER_COST "broker's CPU/delivery"
#define PLAYER_COST "broker's CPU/player/s"
#define REDIS_INPUT "Redis's input/broker/s"
#define IDLE_SHARE "idle broker's CPU"

/* The size is how many brokers share the back plane; 0 is one broker with none. */
static const struct entrant one_and_two[] = {
    {.name = "no back plane", .broker = &broker_crier},
    {.name = "1 broker", .broker = &broker_crier, .size = 1},
    {.name = "2 brokers", .broker = &broker_crier, .size = 2},
    {0},
};

static const struct entrant one_to_eight[] = {
    {.name = "1 broker", .broker = &broker_crier, .size = 1},
    {.name = "2 brokers", .broker = &broker_crier, .size = 2},
    {.name = "4 brokers", .broker = &broker_crier, .size = 4},
    {.name = "8 brokers", .broker = &broker_crier, .size = 8},
    {0},
};

static const struct entrant one_and_three[] = {
    {.name = "1 broker", .broker = &broker_crier, .size = 1},
    {.name = "3 brokers", .broker = &broker_crier, .size = 3},
    {0},
};

/* Here the size is how many messages are in flight on the other broker. */
static const struct entrant quiet_and_busy[] = {
    {.name = "no traffic", .broker = &broker_crier},
    {.name = "a flood", .broker = &broker_crier, .size = 4096},
    {0},
};

/* Returns an array of `count` brokers, followed by Redis. `options` may be NULL. */
static struct server *start_cluster(const struct entrant *entrant, unsigned count,
                                    const char *options)
{
    static const struct entrant redis = {.name = "Redis", .broker = &broker_redis};
    struct server *servers = allocate(count + 1, sizeof(*servers));
    servers[count].entrant = &redis;
    server_start(&servers[count]);
    for (unsigned i = 0; i < count; i++) {
        servers[i] =
            (struct server){.entrant = entrant, .options = options, .backplane = &servers[count]};
        server_start(&servers[i]);
    }
    /* A broker may serve before it has joined, and its subscribers would then get a gap. */
    struct crowd *nobody = crowd_new();
    crowd_idle(nobody, STALL);
    await_idle(&servers[count], nobody);
    return servers;
}

static void run_across(const struct workload *workload, const struct entrant *entrant)
{
    if (entrant->size == 0) {
        run_shape(workload, entrant);
        return;
    }
    struct server *servers = start_cluster(entrant, entrant->size, NULL);
    struct traffic *traffic = start_traffic(workload->shape, servers, entrant->size);
    struct reading reading = measure_traffic(traffic, servers, entrant->size + 1);
    report_traffic(traffic, &reading);
}

/* Every broker has the same number of clients, and so makes an equal share of the deliveries. */
static void run_rooms(const struct workload *workload, const struct entrant *entrant)
{
    unsigned count = entrant->size;
    struct server *servers = start_cluster(entrant, count, NULL);
    struct traffic *traffic = start_traffic(workload->shape, servers, count);
    struct reading reading = measure_traffic(traffic, servers, count + 1);

    double deliveries = (double)traffic->deliveries, redis = reading.cpu[count];
    report(BROKER_COST, UNIT_NANOSECONDS, (reading.total_cpu - redis) / deliveries);
    report("Redis's CPU/delivery", UNIT_NANOSECONDS, redis / deliveries);
    report(DELIVERY_RATE, UNIT_PER_SECOND, deliveries * SECOND / reading.wall);
    report(P99, UNIT_NANOSECONDS, histogram_quantile(&traffic->delays, 0.99));
    report("all servers", UNIT_SHARE, reading.total_cpu / reading.wall);
}

/* Returns how many bytes Redis has read from all of its clients. */
static double read_redis_input(const struct server *redis)
{
    static const char request[] = "INFO stats\r\nQUIT\r\n", label[] = "total_net_input_bytes:";
    char answer[16384] = "";
    int fd = server_connect(redis->port);
    if (fd < 0 || write(fd, request, strlen(request)) < 0)
        err(EXIT_FAILURE, "cannot ask Redis for its stats");
    for (size_t size = 0; read(fd, answer + size, sizeof(answer) - 1 - size) > 0;)
        size = strlen(answer);
    close(fd);
    const char *line = strstr(answer, label);
    if (line == NULL)
        errx(EXIT_FAILURE, "Redis's stats have no %s", label);
    return strtod(line + strlen(label), NULL);
}

/*
 * The shape is that of one broker, so each broker that is added brings as many players again. It
 * must be light: brokers that wait for their shared core handle more at a time, and look cheaper.
 */
static void run_more_players(const struct workload *workload, const struct entrant *entrant,
                             const char *options)
{
    unsigned count = entrant->size;
    struct shape shape = workload->shape;
    shape.rooms *= count;
    struct server *servers = start_cluster(entrant, count, options), *redis = &servers[count];
    struct traffic *traffic = start_traffic(shape, servers, count);
    double input = read_redis_input(redis), began = (double)now();
    struct reading reading = measure_traffic(traffic, servers, count + 1);
    double input_rate = (read_redis_input(redis) - input) * SECOND / ((double)now() - began);

    double player_seconds = shape.rooms * shape.senders * reading.wall / SECOND;
    report(PLAYER_COST, UNIT_NANOSECONDS,
           (reading.total_cpu - reading.cpu[count]) / player_seconds);
    report("Redis's CPU", UNIT_SHARE, reading.cpu[count] / reading.wall);
    report(REDIS_INPUT, UNIT_BYTES, input_rate / count);
    report(P99, UNIT_NANOSECONDS, histogram_quantile(&traffic->delays, 0.99));
}

static void run_local_topics(const struct workload *workload, const struct entrant *entrant)
{
    run_more_players(workload, entrant, "--local room/#");
}

static void run_shared_topics(const struct workload *workload, const struct entrant *entrant)
{
    run_more_players(workload, entrant, NULL);
}

/* The second broker has a subscriber too, to a topic that nobody sends to. */
static void run_unwanted(const struct workload *workload, const struct entrant *entrant)
{
    struct server *servers = start_cluster(entrant, 2, NULL);
    struct traffic *traffic = start_traffic((struct shape){.window = entrant->size}, servers, 1);
    struct traffic *bystander = start_traffic(workload->shape, &servers[1], 1);

    int64_t before = await_idle(&servers[1], bystander->crowd), began = now();
    if (entrant->size > 0)
        traffic_run(traffic, settings.duration);
    else
        crowd_idle(traffic->crowd, settings.duration);
    double wall = (double)(now() - began);
    report(IDLE_SHARE, UNIT_SHARE, (double)(server_cpu(&servers[1]) - before) / wall);
    report("other's deliveries/s", UNIT_PER_SECOND, (double)traffic->deliveries * SECOND / wall);
}

static const struct workload workloads[] = {
    {
        .name = "across",
        .title =
            "1 → 1, on one broker and across two; the CPU is that of all servers, Redis included",
        .run = run_across,
        .shape = {.window = 16384, .spread = true},
        .entrants = one_and_two,
    },
    {
        .name = "across-trip",
        .title = "Round trip, on one broker and across two",
        .run = run_across,
        .shape = {.topology = TOPOLOGY_PING_PONG, .spread = true},
        .entrants = one_and_two,
    },
    {
        .name = "local-rooms",
        .title = "8 rooms of 8 flat out, each room on one broker",
        .run = run_rooms,
        .shape = {.topology = TOPOLOGY_MEMBERS, .rooms = 8, .senders = 8, .window = 128},
        .entrants = one_to_eight,
    },
    {
        .name = "spread-rooms",
        .title = "8 rooms of 8 flat out, each room spread over all brokers",
        .run = run_rooms,
        .shape =
            {.topology = TOPOLOGY_MEMBERS, .rooms = 8, .senders = 8, .window = 128, .spread = true},
        .entrants = one_to_eight,
    },
    {
        .name = "local-60hz",
        .title = "8 rooms of 8 at 60 Hz, each room on one broker",
        .run = run_rooms,
        .shape = {.topology = TOPOLOGY_MEMBERS, .rooms = 8, .senders = 8, .hz = 60},
        .entrants = one_to_eight,
    },
    {
        .name = "spread-60hz",
        .title = "8 rooms of 8 at 60 Hz, each room spread over all brokers",
        .run = run_rooms,
        .shape = {.topology = TOPOLOGY_MEMBERS, .rooms = 8, .senders = 8, .hz = 60, .spread = true},
        .entrants = one_to_eight,
    },
    {
        .name = "local-topics",
        .title = "2 rooms of 8 at 60 Hz on each broker, with --local; Redis gets heartbeats only",
        .run = run_local_topics,
        .shape = {.topology = TOPOLOGY_MEMBERS, .rooms = 2, .senders = 8, .hz = 60},
        .entrants = one_and_three,
        .targets = {{"3 brokers", PLAYER_COST, RULE_COSTS_AT_MOST, 1.1, "1 broker"},
                    {WORST_ENTRANT, REDIS_INPUT, RULE_AT_MOST, 2000, NULL}},
    },
    {
        .name = "shared-topics",
        .title = "The same without --local",
        .run = run_shared_topics,
        .shape = {.topology = TOPOLOGY_MEMBERS, .rooms = 2, .senders = 8, .hz = 60},
        .entrants = one_and_three,
    },
    {
        .name = "unwanted",
        .title = "A broker beside another's traffic, which it does not want",
        .run = run_unwanted,
        .shape = {.first_topic = 1},
        .entrants = quiet_and_busy,
        .targets = {{"a flood", IDLE_SHARE, RULE_AT_MOST, 0.001, NULL}},
    },
    {0},
};

const struct suite suite_backplane = {"backplane", workloads};
