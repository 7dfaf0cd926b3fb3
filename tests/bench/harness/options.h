/*
 * options.h - the command line.
 */
#ifndef CRIER_BENCH_OPTIONS_H
#define CRIER_BENCH_OPTIONS_H

#include "tests/bench/harness/workload.h"

enum {
    MAX_WORKLOADS = 64
};

struct options {
    const struct workload *workloads[MAX_WORKLOADS];
    unsigned workload_count;
    bool left_out[BROKER_COUNT]; /* In the order of `brokers`. */
    const char *output;
};

/* Also fills in `settings`. Exits after --help or a mistake. */
void options_parse(struct options *out, int argc, char **argv);

#endif
