/*
 * machine.h - what the benchmarks need of the machine, and what they say about it.
 */
#ifndef CRIER_BENCH_MACHINE_H
#define CRIER_BENCH_MACHINE_H

#include <stdio.h>

/* Choose the two cores, lift the limit on descriptors, and put our own programs on the PATH. */
void machine_prepare(void);

/* A few lines for the head of the table. */
void machine_describe(FILE *out);

#endif
