/*
 * cmd_pull.c - crier pull: take a cached message out, and print it.
 */
#include "client/cli/bus.h"
#include "client/cli/spelling.h"

#include <math.h>

static bool keep, quiet;

struct reply {
    bool has_come;
    int result;
};

static void on_reply(crier *client, int result, const crier_message *message, void *owner)
{
    (void)client;
    *(struct reply *)owner = (struct reply){true, result};
    if (message != NULL)
        print_message(message);
}

static enum exit_status run(int count, char **operands)
{
    (void)count;
    const char *topic = operands[0];
    struct bus bus = {.name = "crier pull"};
    struct reply reply = {0};
    if (!check_topic(topic) || !bus_open(&bus))
        return bus_close(&bus, EXIT_TROUBLE);

    unsigned flags = (keep ? CRIER_KEEP : 0) | (quiet ? CRIER_QUIET : 0);
    bus_check(&bus, crier_pull(bus.client, topic, flags, on_reply, &reply), "pull", topic);
    while (!reply.has_come && !bus.failed)
        bus_step(&bus, INFINITY, NULL);
    if (reply.result == CRIER_ENOTFOUND)
        return bus_close(&bus, EXIT_NOTHING);
    bus_check(&bus, reply.result, "pull", topic);
    return bus_close(&bus, EXIT_DONE);
}

const struct command cmd_pull = {
    .name = "pull",
    .operands = "TOPIC",
    .least = 1,
    .most = 1,
    .summary = "Take a cached message, send it to subscribers and print it",
    .examples = "crier pull patrol/lobby/ann/backpack\n"
                "crier pull patrol/lobby/ann/score --keep --quiet   # only look\n",
    .flags =
        (const struct flag[]){
            {"keep", NULL, "leave it cached", .on = &keep},
            {"quiet", NULL, "send it to nobody", .on = &quiet},
            {0},
        },
    .run = run,
};
