/*
 * stderr_log.h - the daemon's log: a line an event, on standard error.
 *
 * Each level has an allowance of its own, so that a flood of lesser lines hides no error.
 */
#ifndef CRIER_DAEMON_STDERR_LOG_H
#define CRIER_DAEMON_STDERR_LOG_H

#include "broker/core/log.h"

#include <event2/event.h>
#include <stdbool.h>
#include <stdint.h>

struct log_allowance {
    unsigned spent;
    uint64_t suppressed; /* And not yet reported. */
};

struct stderr_log {
    struct logger logger;     /* For what clients can cause. */
    struct logger unfiltered; /* For what only the operator can: no level or allowance applies. */
    enum log_level level;
    bool to_journal;
    struct event *tick;
    struct log_allowance allowances[LOG_LEVEL_DEBUG + 1];
};

void stderr_log_init(struct stderr_log *log, enum log_level level);

/* Renew allowances on this loop, and take in libevent's own messages. False if memory is short. */
bool stderr_log_attach(struct stderr_log *log, struct event_base *loop);

/* Report what was suppressed, and leave the loop. The log can still be written to. */
void stderr_log_detach(struct stderr_log *log);

const char *log_level_name(enum log_level level);

#endif
