/*
 * workload.h - a workload is a table: who takes part, what is run, and what crier must reach.
 */
#ifndef CRIER_BENCH_WORKLOAD_H
#define CRIER_BENCH_WORKLOAD_H

#include "tests/bench/generator/traffic.h"

enum {
    MAX_ENTRANTS = 16,
    MAX_TARGETS = 6,
};

/* This figure is the most players for whom 99% of the messages are under MAX_AGE_MS old. */
#define CAPACITY "players"
enum {
    MAX_AGE_MS = 20
};

enum rule {
    RULE_LEADS_BY,      /* The entrant is at least `bound` times as good as the other. */
    RULE_COSTS_AT_MOST, /* Its figure is at most `bound` times the other's. */
    RULE_AT_MOST,       /* The last two rules compare with `bound`, in the figure's unit. */
    RULE_AT_LEAST,
};

/* As a target's entrant: whichever of crier's lines has the highest figure. */
#define WORST_ENTRANT "worst"

struct target {
    const char *entrant, *figure;
    enum rule rule;
    double bound;
    const char *other; /* An entrant's name. NULL means the peer that is best at this figure. */
};

struct workload {
    const char *name, *title;
    void (*run)(const struct workload *, const struct entrant *); /* This runs in a trial. */
    struct shape shape;
    const struct entrant *entrants; /* The list ends with one that has no name. */
    struct target targets[MAX_TARGETS];
    const char *charted; /* The figure that the chart shows, if any. */
};

struct suite {
    const char *name;
    const struct workload *workloads; /* The list ends with one that has no name. */
};

extern const struct suite suite_peers, suite_neighbours, suite_growth, suite_sessions,
    suite_backplane, suite_websocket, suite_services, suite_players, suite_roles;

#endif
