/*
 * addresses.h - the comma-separated list of servers that crier_open() takes.
 */
#ifndef CRIER_TRANSPORT_ADDRESSES_H
#define CRIER_TRANSPORT_ADDRESSES_H

#include "proto/span.h"

enum {
    CRIER_MAX_SERVERS = 64
};

/* Each address is a part of the list's text. crier_address_parse() accepts all but memory:. */
struct crier_addresses {
    struct span at[CRIER_MAX_SERVERS];
    size_t count;
    bool has_tls;   /* At least one of the addresses uses TLS. */
    bool is_memory; /* The only address is memory: with `memory_name` after it. */
    struct span memory_name;
};

/* Returns NULL, or what is wrong with the list. */
const char *crier_addresses_split(struct crier_addresses *out, const char *list);

#endif
