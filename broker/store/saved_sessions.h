/*
 * saved_sessions.h - the file in which a broker that stops leaves its sessions for the next one.
 */
#ifndef CRIER_BROKER_SAVED_SESSIONS_H
#define CRIER_BROKER_SAVED_SESSIONS_H

#include "broker/core/broker.h"

struct data_directory {
    int fd;
    const char *path;
    uint64_t version_floor; /* cache.db had this floor when it was last closed. */
};

enum saved_sessions {
    SESSIONS_ABSENT,
    SESSIONS_RESTORED,
    SESSIONS_DISCARDED,
    SESSIONS_STUCK, /* The file cannot be removed, so the broker must not start. */
};

/* Remove the file, and if `are_wanted` give its sessions to the broker. This logs the outcome. */
enum saved_sessions saved_sessions_take(struct broker *broker,
                                        const struct data_directory *directory, bool are_wanted);

/* Write the file, after cache.db has been closed. This logs a failure. */
bool saved_sessions_write(struct broker *broker, const struct data_directory *directory);

#endif
