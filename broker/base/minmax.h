/*
 * minmax.h - MIN and MAX, for the core, which cannot count on <sys/param.h>.
 */
#ifndef CRIER_BROKER_MINMAX_H
#define CRIER_BROKER_MINMAX_H

/* Each evaluates one of its arguments twice. */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#endif
