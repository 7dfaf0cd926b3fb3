/*
 * watch.h - subscribing until there is a reason to stop: what sub and record have in common.
 */
#ifndef CRIER_CLI_WATCH_H
#define CRIER_CLI_WATCH_H

#include "client/cli/bus.h"

#include <stdio.h>

struct watch {
    /* The caller's to set. */
    char **patterns;
    int pattern_count;
    FILE *out; /* Flushed after each batch of messages; the watch ends when its reader leaves. */
    const char *out_name;
    void (*write_message)(struct watch *watch, const crier_message *message);
    void (*write_gap)(struct watch *watch, int64_t count); /* Or NULL. */
    bool shows_progress;

    struct bus bus;
    double began_at;
    uint64_t seen;
    bool had_gap;
    int write_error;
};

extern const struct flag watch_flags[];

/* Check the patterns and connect. On failure it has said why, and the bus is closed. */
bool watch_open(struct watch *watch, const char *name);

/* Subscribe and write messages until the end, then close the bus. */
enum exit_status watch_run(struct watch *watch);

#endif
