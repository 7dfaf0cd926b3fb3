/*
 * cmd_sub.c - crier sub: print messages as they come.
 */
#include "client/cli/spelling.h"
#include "client/cli/watch.h"

static void write_message(struct watch *watch, const crier_message *message)
{
    (void)watch;
    print_message(message);
}

static enum exit_status run(int count, char **operands)
{
    struct watch watch = {
        .patterns = operands,
        .pattern_count = count,
        .out = stdout,
        .out_name = "the output",
        .write_message = write_message,
    };
    return watch_open(&watch, "crier sub") ? watch_run(&watch) : EXIT_TROUBLE;
}

const struct command cmd_sub = {
    .name = "sub",
    .long_name = "subscribe",
    .operands = "PATTERN...",
    .least = 1,
    .most = ANY_NUMBER,
    .summary = "Print the messages that match, as they come",
    .examples = "crier sub '#'                              # everything\n"
                "crier sub 'patrol/lobby/+/score' --replay  # the scores so far, then live\n"
                "crier sub 'patrol/+/+/gameover' --count 1 --timeout 60 --json\n",
    .flags = watch_flags,
    .run = run,
};
