/*
 * cmd_stats.c - crier stats: the broker's figures.
 *
 * No figure is known here by name, so a later broker's are shown too.
 */
#include "client/cli/spelling.h"
#include "client/cli/table.h"

static void print_figures(msgpack_object_map figures)
{
    int width = 0;
    for (uint32_t i = 0; i < figures.size; i++) {
        const msgpack_object *key = &figures.ptr[i].key;
        if (key->type == MSGPACK_OBJECT_STR && (int)key->via.str.size > width)
            width = (int)key->via.str.size;
    }
    for (uint32_t i = 0; i < figures.size; i++) {
        char *name = table_cell(&figures.ptr[i].key), *value = table_cell(&figures.ptr[i].val);
        printf("%-*s  %s\n", width, name, value);
        free(name);
        free(value);
    }
}

static enum exit_status run(int count, char **operands)
{
    (void)count, (void)operands;
    struct bus bus = {.name = "crier stats"};
    struct listing broker = {0};
    if (bus_open(&bus) && listing_fetch(&broker, &bus, "broker", NULL) && broker.count > 0) {
        if (common.json)
            spelt_print(stdout, spell(broker.rows, FOR_READING));
        else
            print_figures(broker.rows->via.map);
    }
    listing_clear(&broker);
    return bus_close(&bus, EXIT_DONE);
}

const struct command cmd_stats = {
    .name = "stats",
    .summary = "Show the broker's figures",
    .examples = "crier stats\n"
                "crier stats --json | jq .dropped\n",
    .run = run,
};
