/*
 * journal.h - the game's events, a line each.
 *
 * A line's time is the game's own, since the scene began, so that a seed gives the same lines.
 */
#ifndef PATROL_JOURNAL_H
#define PATROL_JOURNAL_H

#include <stdio.h>

struct journal {
    FILE *events; /* Either may be NULL. */
    FILE *warnings;
    double time;
};

void journal_write(struct journal *journal, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void journal_warn(struct journal *journal, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
