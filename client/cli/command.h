/*
 * command.h - what a command is made of, and the options that all of them share.
 *
 * A command's declaration is the only source of its --help, and through that of its completion.
 */
#ifndef CRIER_CLI_COMMAND_H
#define CRIER_CLI_COMMAND_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

/* As grep's. */
enum exit_status {
    EXIT_DONE,
    EXIT_NOTHING,
    EXIT_TROUBLE,
};

/* An option. Exactly one of the pointers is set: it gives the type, and takes the value. */
struct flag {
    const char *name;
    const char *value; /* What --help calls its value; NULL for a switch. */
    const char *help;
    bool *on;
    const char **text;
    uint64_t *count;
    double *number;
    double least, most; /* The range of a count or number. */
    char letter;
};

#define ANY_NUMBER INT_MAX

struct command {
    const char *name;
    const char *long_name; /* Or NULL. */
    const char *operands;
    int least, most; /* How many operands it takes. */
    const char *summary;
    const char *examples;
    const struct flag *flags; /* Ends with one that has no name. NULL for none. */
    enum exit_status (*run)(int count, char **operands);
};

struct common {
    const char *server;
    const char *ca_file;
    const char *token;
    bool json;
    bool help;
    bool version;
};

extern struct common common;
extern const struct flag common_flags[];
extern const struct command *const commands[]; /* Ends with NULL. */

extern const struct command cmd_bench, cmd_cache, cmd_clear, cmd_clients, cmd_pub, cmd_pull,
    cmd_record, cmd_replay, cmd_stats, cmd_sub, cmd_subscriptions, cmd_top, cmd_topics;

/*
 * Store the options among argv[1...] and move the operands to argv[0...], returning their number,
 * or -1 after saying what is wrong. With no command, all from the first operand on are operands.
 */
int flags_parse(const struct command *command, int argc, char **argv);

void help_overview(void);
void help_command(const struct command *command);

#endif
