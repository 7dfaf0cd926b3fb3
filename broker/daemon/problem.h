/*
 * problem.h - why a start or a reload failed, in words for the operator.
 */
#ifndef CRIER_DAEMON_PROBLEM_H
#define CRIER_DAEMON_PROBLEM_H

#include <stdbool.h>

struct problem {
    char text[1024];
};

/* These return false, so that a caller can describe its failure and return it in one statement. */
__attribute__((format(printf, 2, 3))) bool problem_set(struct problem *problem, const char *format,
                                                       ...);

/* Put the place, and ": ", before the cause. */
__attribute__((format(printf, 2, 3))) bool problem_at(struct problem *problem, const char *format,
                                                      ...);

#endif
