/*
 * cmd_pub.c - crier pub: send one message, or one for each line of stdin.
 *
 * Success means that the broker has it all, not that anybody was listening.
 */
#include "client/cli/send.h"

static bool from_lines;

static enum exit_status send_operands(const char *topic, int count, char **operands)
{
    msgpack_sbuffer packed = {0};
    struct bus bus = {.name = "crier pub"};
    bus.failed = !pack_operands(&packed, count, operands);
    if (!bus.failed && bus_open(&bus)) {
        crier_value args = crier_packed_args(packed.data, packed.size);
        bus_check(&bus, crier_dispatch(bus.client, topic, &args, 1), "send to", topic);
        bus_sync(&bus);
    }
    msgpack_sbuffer_destroy(&packed);
    return bus_close(&bus, EXIT_DONE);
}

static enum exit_status send_lines(const char *topic)
{
    struct lines lines;
    if (!lines_open(&lines, "-"))
        return EXIT_TROUBLE;
    struct bus bus = {.name = "crier pub", .patience = SENDER_PATIENCE};
    uint64_t sent = 0;
    enum line_result result = bus_open(&bus) ? LINE_TAKEN : LINE_FAILED;
    json_object *args;
    while (result == LINE_TAKEN && (result = lines_take(&args, &lines, &bus)) == LINE_TAKEN) {
        if (send_line(&bus, &lines, topic, args))
            lines_show_progress(&lines, ++sent);
        else
            result = LINE_FAILED;
        json_object_put(args);
    }
    lines_close(&lines);
    return finish_sending(&bus, sent, result == LINE_END);
}

static enum exit_status run(int count, char **operands)
{
    if (!check_topic(operands[0]))
        return EXIT_TROUBLE;
    if (from_lines && count > 1) {
        say("with --lines the args come from standard input, not from the command line");
        return EXIT_TROUBLE;
    }
    return from_lines ? send_lines(operands[0])
                      : send_operands(operands[0], count - 1, operands + 1);
}

const struct command cmd_pub = {
    .name = "pub",
    .long_name = "dispatch",
    .operands = "TOPIC [ARG...]",
    .least = 1,
    .most = ANY_NUMBER,
    .summary = "Send a message; an ARG is JSON, or else a string",
    .examples = "crier pub patrol/lobby/ann/gameover 12 caught\n"
                "crier pub arena/ann/move '{\"x\": 1.5, \"y\": -2}'\n"
                "crier pub arena/code '\"12\"'            # a string, not a number\n"
                "printf '[1]\\n[2]\\n' | crier pub score --lines\n",
    .flags =
        (const struct flag[]){
            {"lines", NULL, "send each line of standard input: a JSON array of args",
             .on = &from_lines},
            {0},
        },
    .run = run,
};
