/*
 * fault.h - the protocol's error codes.
 */
#ifndef CRIER_BROKER_FAULT_H
#define CRIER_BROKER_FAULT_H

enum fault {
    FAULT_BAD_FRAME,
    FAULT_TOO_LARGE,
    FAULT_UNSUPPORTED,
    FAULT_BAD_REQUEST,
    FAULT_BAD_TOPIC,
    FAULT_NOT_FOUND,
    FAULT_DENIED,
    FAULT_FULL,
    FAULT_UNAVAILABLE,
    FAULT_REPLACED,
    FAULT_OVERLOADED,
    FAULT_SHUTTING_DOWN,
};

static inline const char *fault_code(enum fault fault)
{
    static const char *const codes[] = {
        [FAULT_BAD_FRAME] = "bad_frame",     [FAULT_TOO_LARGE] = "too_large",
        [FAULT_UNSUPPORTED] = "unsupported", [FAULT_BAD_REQUEST] = "bad_request",
        [FAULT_BAD_TOPIC] = "bad_topic",     [FAULT_NOT_FOUND] = "not_found",
        [FAULT_DENIED] = "denied",           [FAULT_FULL] = "full",
        [FAULT_UNAVAILABLE] = "unavailable", [FAULT_REPLACED] = "replaced",
        [FAULT_OVERLOADED] = "overloaded",   [FAULT_SHUTTING_DOWN] = "shutting_down",
    };
    return codes[fault];
}

#endif
