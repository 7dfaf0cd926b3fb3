/*
 * limits.h - the bounds that an operator can set. See crierd(8).
 */
#ifndef CRIER_BROKER_LIMITS_H
#define CRIER_BROKER_LIMITS_H

#include <stddef.h>
#include <stdint.h>

/* Whoever fills this in checks it: 1 KiB <= max_frame <= max_backlog <= max_memory. */
struct limits {
    size_t max_frame; /* At most 1 GiB. */
    size_t max_backlog;
    size_t max_cache;
    size_t max_memory;
    uint32_t max_hold_ms;
    uint32_t max_clients;
    uint32_t max_subscriptions; /* Of one client. */
    uint32_t max_linger_ms;
};

static inline struct limits limits_default(void)
{
    return (struct limits){
        .max_frame = 1 << 20,
        .max_backlog = 16 << 20,
        .max_cache = 256 << 20,
        .max_memory = 1 << 30,
        .max_hold_ms = 250,
        .max_clients = 100000,
        .max_subscriptions = 100000,
        .max_linger_ms = 300000,
    };
}

#endif
