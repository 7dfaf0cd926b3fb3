/*
 * nearest.h - the subscription that a misspelt topic was probably meant for.
 */
#ifndef CRIER_CLI_NEAREST_H
#define CRIER_CLI_NEAREST_H

#include <stddef.h>

/*
 * The pattern that would match `topic` after the fewest slips of the keyboard, or NULL if none is
 * near enough to be worth naming. `patterns` is sorted as by strcmp().
 */
const char *nearest_pattern(const char *topic, char *const *patterns, size_t count);

#endif
