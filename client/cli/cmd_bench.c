/*
 * cmd_bench.c - crier bench: the throughput and latency of a running broker.
 *
 * They are measured one after the other: in a flood, latency is only the length of a queue.
 */
#include "client/cli/bus.h"
#include "client/cli/load.h"
#include "client/cli/say.h"
#include "client/cli/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#define LATENCY_SHARE (1.0 / 3) /* Of --seconds, spent on latency as well. */
#define SATURATED 0.9

enum {
    MAX_TRIPS = 20000
};

static struct load_desc desc = {.senders = 1, .receivers = 1, .size = 64};
static double seconds = 3;

struct figures {
    uint64_t messages;
    double seconds;
    double busy;                 /* The share of that time for which this process was running. */
    double median, p99, slowest; /* Microseconds until the last receiver had a lone message. */
};

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static bool measure_throughput(struct figures *out, struct load *load)
{
    double began = now(), cpu_began = cpu_seconds(), elapsed;
    do {
        if (!load_flood(load))
            return false;
        elapsed = now() - began;
        if (progress_is_due()) {
            double rate = (double)(load_sent(load) * desc.receivers) / elapsed;
            progress_show("throughput: %.0f%%, %s deliveries a second",
                          fmin(100, 100 * elapsed / seconds), AMOUNT(rate));
        }
    } while (elapsed < seconds && !was_interrupted());
    if (!load_drain(load))
        return false;
    out->messages = load_sent(load);
    out->seconds = now() - began;
    out->busy = (cpu_seconds() - cpu_began) / out->seconds;
    return true;
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static bool measure_latency(struct figures *out, struct load *load)
{
    static double trips[MAX_TRIPS];
    size_t count = 0;
    double end = now() + seconds * LATENCY_SHARE;
    do {
        double began = now();
        if (!load_send_one(load) || !load_drain(load))
            return false;
        trips[count++] = (now() - began) * 1e6;
        if (progress_is_due())
            progress_show("latency: %zu messages, one at a time", count);
    } while (count < MAX_TRIPS && now() < end && !was_interrupted());

    qsort(trips, count, sizeof(*trips), ascending);
    out->median = trips[count / 2];
    out->p99 = trips[count * 99 / 100];
    out->slowest = trips[count - 1];
    return true;
}

static void print_json(const struct figures *figures)
{
    uint64_t deliveries = figures->messages * desc.receivers;
    printf("{\"senders\":%" PRIu64 ",\"receivers\":%" PRIu64 ",\"size\":%" PRIu64
           ",\"resumable\":%s,",
           desc.senders, desc.receivers, desc.size, desc.no_resume ? "false" : "true");
    printf("\"messages\":%" PRIu64 ",\"deliveries\":%" PRIu64 ",\"seconds\":%.6f,"
           "\"deliveries_per_second\":%.0f,\"busy\":%.2f,",
           figures->messages, deliveries, figures->seconds, (double)deliveries / figures->seconds,
           figures->busy);
    printf("\"median_us\":%.1f,\"p99_us\":%.1f,\"max_us\":%.1f}\n", figures->median, figures->p99,
           figures->slowest);
}

static void print_report(const struct figures *figures)
{
    uint64_t deliveries = figures->messages * desc.receivers;
    double rate = (double)deliveries / figures->seconds;
    printf("load        %" PRIu64 " sender%s to %" PRIu64 " receiver%s, %" PRIu64
           " bytes a message, %sresumable\n",
           desc.senders, plural(desc.senders), desc.receivers, plural(desc.receivers), desc.size,
           desc.no_resume ? "not " : "");
    printf("delivered   %" PRIu64 " in %.2f s, each checked for content and order\n", deliveries,
           figures->seconds);
    printf("throughput  %s deliveries a second, %.1f MB/s\n", AMOUNT(rate),
           rate * (double)desc.size / 1e6);
    printf("latency     median %.0f µs, 99%% under %.0f µs, slowest %.0f µs\n", figures->median,
           figures->p99, figures->slowest);
    if (figures->busy > SATURATED)
        printf("limit       crier bench used all of its core: the broker may have more to give\n");
}

/* Each client takes a few descriptors. If there are too few even so, connecting will say it. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static enum exit_status run(int count, char **operands)
{
    (void)count, (void)operands;
    static char own_topic[32]; /* Runs at the same time, here or elsewhere, must not mix. */
    snprintf(own_topic, sizeof(own_topic), "bench/%08lx", (long)(now() * 1e9) & 0xffffffff);
    if (desc.topic == NULL)
        desc.topic = own_topic;
    raise_descriptor_limit();
    struct load *load = check_topic(desc.topic) ? load_open(&desc) : NULL;
    if (load == NULL)
        return EXIT_TROUBLE;

    catch_interruptions();
    struct figures figures;
    bool measured = measure_throughput(&figures, load) && measure_latency(&figures, load);
    load_close(load);
    if (measured)
        (common.json ? print_json : print_report)(&figures);
    return measured ? EXIT_DONE : EXIT_TROUBLE;
}

const struct command cmd_bench = {
    .name = "bench",
    .summary = "Measure the broker's throughput and latency",
    .examples = "crier bench\n"
                "crier bench --receivers 100 --size 1024 --seconds 10\n"
                "crier bench -s tls://games.example:7477 --topic patrol/test/ann/bench\n",
    .flags =
        (const struct flag[]){
            {"senders", "N", "how many clients send (1)", .count = &desc.senders, .least = 1,
             .most = LOAD_MAX_CLIENTS},
            {"receivers", "N", "how many get every message (1)", .count = &desc.receivers,
             .least = 1, .most = LOAD_MAX_CLIENTS},
            {"size", "N", "bytes of payload in a message (64)", .count = &desc.size,
             .most = 1 << 20},
            {"seconds", "S", "how long to send (3)", .number = &seconds, .most = 86400},
            {"topic", "TOPIC", "use this topic, not a new one under bench/", .text = &desc.topic},
            {"no-resume", NULL, "turn resumable sessions off", .on = &desc.no_resume},
            {0},
        },
    .run = run,
};
