/*
 * event_log.h - printing the game's events and warnings, one on each line.
 *
 * An event's time is game time since the scene began, so the same seed gives the same lines.
 */
#ifndef PATROL_EVENT_LOG_H
#define PATROL_EVENT_LOG_H

#include <stdio.h>

#ifdef __MINGW_PRINTF_FORMAT
#define PRINTF_LIKE(...) __attribute__((format(__MINGW_PRINTF_FORMAT, __VA_ARGS__)))
#else
#define PRINTF_LIKE(...) __attribute__((format(printf, __VA_ARGS__)))
#endif

struct event_log {
    FILE *events; /* Either stream may be NULL. */
    FILE *warnings;
    double time;
};

void log_event(struct event_log *log, const char *format, ...) PRINTF_LIKE(2, 3);
void log_warning(struct event_log *log, const char *format, ...) PRINTF_LIKE(2, 3);

/* Print a warning on stderr, where there is no game and so no log. */
#define print_error(...) log_warning(&(struct event_log){.warnings = stderr}, __VA_ARGS__)

#endif
