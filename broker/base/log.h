/*
 * log.h - where the broker's parts say what happened. The daemon decides what is printed.
 */
#ifndef CRIER_BROKER_LOG_H
#define CRIER_BROKER_LOG_H

#include "proto/compiler.h"

#include <stdarg.h>
#include <stddef.h>

enum log_level {
    LOG_LEVEL_ERROR,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_INFO,
    LOG_LEVEL_DEBUG,
};

/* write() is called on the loop's thread only. A line has no newline, and may quote a peer. */
struct logger {
    void (*write)(struct logger *logger, enum log_level level, const char *format, va_list args);
};

/* A NULL logger discards the line. */
CRIER_PRINTF(3, 4)
static inline void log_line(struct logger *logger, enum log_level level, const char *format, ...)
{
    if (logger == NULL)
        return;
    va_list args;
    va_start(args, format);
    logger->write(logger, level, format, args);
    va_end(args);
}

#endif
