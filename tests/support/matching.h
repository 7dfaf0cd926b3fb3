/*
 * matching.h - which patterns match which topics. The broker and the library must agree on these.
 *
 * Every pattern may be subscribed to, and every topic may be dispatched.
 */
#ifndef CRIER_TESTS_MATCHING_H
#define CRIER_TESTS_MATCHING_H

#include <stdbool.h>
#include <stddef.h>

struct matching_case {
    const char *pattern, *topic;
    bool matches;
};

extern const struct matching_case matching_cases[];
extern const size_t matching_case_count;

#endif
