/*
 * event_log.c - printing the game's events and warnings.
 *
 * Nothing is escaped here, because libcrier has already checked all text from other players.
 */
#include "event_log.h"

#include <stdarg.h>

static void end_line(FILE *file, const char *format, va_list args) PRINTF_LIKE(2, 0);

static void end_line(FILE *file, const char *format, va_list args)
{
    vfprintf(file, format, args);
    fputc('\n', file);
    fflush(file);
}

void log_event(struct event_log *log, const char *format, ...)
{
    if (log->events == NULL)
        return;
    va_list args;
    va_start(args, format);
    fprintf(log->events, "%6.2f ", log->time);
    end_line(log->events, format, args);
    va_end(args);
}

void log_warning(struct event_log *log, const char *format, ...)
{
    if (log->warnings == NULL)
        return;
    va_list args;
    va_start(args, format);
    fputs("crier-patrol: ", log->warnings);
    end_line(log->warnings, format, args);
    va_end(args);
}
