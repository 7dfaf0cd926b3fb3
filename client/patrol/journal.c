/*
 * journal.c - printing events. Strangers' text gets here only through libcrier's checks.
 */
#include "journal.h"

#include <stdarg.h>

static void end_line(FILE *file, const char *format, va_list args)
    __attribute__((format(printf, 2, 0)));

static void end_line(FILE *file, const char *format, va_list args)
{
    vfprintf(file, format, args);
    fputc('\n', file);
    fflush(file);
}

void journal_write(struct journal *journal, const char *format, ...)
{
    if (journal->events == NULL)
        return;
    va_list args;
    va_start(args, format);
    fprintf(journal->events, "%6.2f ", journal->time);
    end_line(journal->events, format, args);
    va_end(args);
}

void journal_warn(struct journal *journal, const char *format, ...)
{
    if (journal->warnings == NULL)
        return;
    va_list args;
    va_start(args, format);
    fputs("crier-patrol: ", journal->warnings);
    end_line(journal->warnings, format, args);
    va_end(args);
}
