/*
 * nearest.h - the right name that is closest to a misspelt one.
 */
#ifndef CRIER_DAEMON_NEAREST_H
#define CRIER_DAEMON_NEAREST_H

#include <stddef.h>

/* Set `typed`, and offer every right name in turn. */
struct nearest {
    const char *typed;
    const char *name;
    size_t edits;
};

void nearest_offer(struct nearest *nearest, const char *name);

#endif
