/*
 * failure.h - why a token, or a file of keys, was refused.
 */
#ifndef CRIER_BROKER_FAILURE_H
#define CRIER_BROKER_FAILURE_H

#include "proto/compiler.h"
#include "proto/error.h"

#include <stdarg.h>
#include <stdio.h>

/* The cause never quotes the token. */
struct auth_failure {
    enum crier_code code; /* This is `denied`, `expired`, or `full` if memory is short. */
    char cause[256];
};

/* These return false, so that a caller can describe a failure and return it in one statement. */
CRIER_PRINTF(2, 3)
static inline bool auth_deny(struct auth_failure *failure, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(failure->cause, sizeof(failure->cause), format, args);
    va_end(args);
    failure->code = CRIER_CODE_DENIED;
    return false;
}

static inline bool auth_fail_for_memory(struct auth_failure *failure)
{
    *failure = (struct auth_failure){CRIER_CODE_FULL, "the broker is out of memory"};
    return false;
}

#endif
