/*
 * cmd_cache.c - crier cache: leave a message with the broker.
 */
#include "client/cli/send.h"

static double ttl;
static bool announce;

static enum exit_status run(int count, char **operands)
{
    const char *topic = operands[0];
    msgpack_sbuffer packed = {0};
    struct bus bus = {.name = "crier cache"};
    bus.failed = !check_topic(topic) || !pack_operands(&packed, count - 1, operands + 1);
    if (!bus.failed && bus_open(&bus)) {
        crier_value args = crier_packed_args(packed.data, packed.size);
        int result = crier_cache(bus.client, topic, &args, 1, ttl, announce ? CRIER_ANNOUNCE : 0);
        bus_check(&bus, result, "cache", topic);
        bus_sync(&bus);
    }
    msgpack_sbuffer_destroy(&packed);
    return bus_close(&bus, EXIT_DONE);
}

const struct command cmd_cache = {
    .name = "cache",
    .operands = "TOPIC [ARG...]",
    .least = 1,
    .most = ANY_NUMBER,
    .summary = "Leave a message with the broker, for later",
    .examples = "crier cache patrol/lobby/ann/backpack 2 lantern\n"
                "crier cache patrol/lobby/ann/score 12 --ttl 60 --announce\n",
    .flags =
        (const struct flag[]){
            {"ttl", "S", "let it expire after S seconds", .number = &ttl, .most = 1e9},
            {"announce", NULL, "send it to the subscribers too", .on = &announce},
            {0},
        },
    .run = run,
};
