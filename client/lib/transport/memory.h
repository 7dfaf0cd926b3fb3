/*
 * memory.h - the transport to a broker inside this process, at the address `memory:NAME`.
 */
#ifndef CRIER_TRANSPORT_MEMORY_H
#define CRIER_TRANSPORT_MEMORY_H

#include "client/lib/transport/transport.h"

/* Returns whether libcrier-memory has registered itself. */
bool crier_memory_is_linked(void);

/*
 * Make a transport to the broker with this name, and that broker too if no other transport has it.
 * Returns 0, CRIER_ENOTLINKED, _ENOMEM or _ESYSTEM.
 */
int crier_memory_new(struct crier_transport **out, struct span name);

#endif
