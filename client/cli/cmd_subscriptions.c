/*
 * cmd_subscriptions.c - crier subscriptions: who listens to what.
 */
#include "client/cli/table.h"

static const struct column columns[] = {
    {"PATTERN", .key = "pattern"},
    {"CLIENT", "client", .is_number = true},
    {"NAME", .key = "name"},
    {"LATEST", .key = "latest"},
    {0},
};

static int by_pattern_and_client(const void *row, const void *other)
{
    int order = row_compare_text(row, other, "pattern");
    return order != 0 ? order : by_client(row, other);
}

static bool hears(const msgpack_object *row, const void *topic)
{
    char *pattern = row_text(row, "pattern");
    bool matches = crier_topic_matches(topic, pattern);
    free(pattern);
    return matches;
}

static enum exit_status run(int count, char **operands)
{
    if (count > 0 && !check_topic(operands[0]))
        return EXIT_TROUBLE;
    struct bus bus = {.name = "crier subscriptions"};
    struct listing listing = {0};
    bool fetched = bus_open(&bus) && listing_fetch(&listing, &bus, "subscriptions", NULL);
    enum exit_status status = bus_close(&bus, EXIT_DONE);
    if (fetched) {
        if (count > 0)
            listing_keep_if(&listing, hears, operands[0]);
        listing_sort(&listing, by_pattern_and_client);
        status = table_print(&listing, columns);
    }
    listing_clear(&listing);
    return status;
}

const struct command cmd_subscriptions = {
    .name = "subscriptions",
    .operands = "[TOPIC]",
    .most = 1,
    .summary = "List who listens to what, or to one topic",
    .examples = "crier subscriptions\n"
                "crier subscriptions patrol/lobby/ann/score   # who would get this?\n",
    .run = run,
};
