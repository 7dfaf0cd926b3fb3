/*
 * cmd_clear.c - crier clear: take out every cached message that matches.
 *
 * The protocol has no such operation: this lists the cache, and pulls each entry quietly. An entry
 * that expires or is pulled by another meanwhile is not counted.
 */
#include "client/cli/listing.h"
#include "client/cli/say.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    MAX_AWAITED = 1000 /* Pulls under way. Enough for a durable broker to commit them in groups. */
};

struct clearing {
    struct bus bus;
    uint64_t awaited, cleared;
};

static void on_pulled(crier *client, int result, const crier_message *message, void *owner)
{
    (void)client, (void)message;
    struct clearing *clearing = owner;
    clearing->awaited--;
    clearing->cleared += result >= 0;
    if (result != CRIER_ENOTFOUND)
        bus_check(&clearing->bus, result, "clear", "a message");
}

static void pull_all(struct clearing *clearing, const struct listing *cache)
{
    struct bus *bus = &clearing->bus;
    size_t next = 0;
    while (!bus->failed && (next < cache->count || clearing->awaited > 0)) {
        if (next == cache->count || clearing->awaited == MAX_AWAITED) {
            bus_step(bus, INFINITY, NULL);
            if (progress_is_due())
                progress_show("cleared %" PRIu64 " of %zu", clearing->cleared, cache->count);
            continue;
        }
        char *topic = row_text(&cache->rows[next++], "topic");
        int result = crier_pull(bus->client, topic, CRIER_QUIET, on_pulled, clearing);
        clearing->awaited += bus_check(bus, result, "clear", topic);
        free(topic);
    }
}

static enum exit_status run(int count, char **operands)
{
    (void)count;
    struct clearing clearing = {.bus.name = "crier clear"};
    struct listing cache = {0};
    bool listed = check_pattern(operands[0]) && bus_open(&clearing.bus) &&
                  listing_fetch(&cache, &clearing.bus, "cache", operands[0]);
    if (listed)
        pull_all(&clearing, &cache);
    listing_clear(&cache);
    enum exit_status status = bus_close(&clearing.bus, listed ? EXIT_DONE : EXIT_TROUBLE);
    if (!listed)
        return status;

    if (common.json)
        printf("{\"cleared\":%" PRIu64 "}\n", clearing.cleared);
    else
        printf("cleared %" PRIu64 " message%s\n", clearing.cleared, plural(clearing.cleared));
    return status == EXIT_DONE && clearing.cleared == 0 ? EXIT_NOTHING : status;
}

const struct command cmd_clear = {
    .name = "clear",
    .operands = "PATTERN",
    .least = 1,
    .most = 1,
    .summary = "Take out the cached messages that match, telling nobody",
    .examples = "crier clear 'patrol/lobby/#'\n",
    .run = run,
};
