/*
 * descriptors.h - the limit on open files, of which every connection takes one.
 *
 * The last few are kept from clients, so that a full broker can still reload, answer /healthz and
 * reach its back plane.
 */
#ifndef CRIER_DAEMON_DESCRIPTORS_H
#define CRIER_DAEMON_DESCRIPTORS_H

#include "broker/core/log.h"

#include <stdbool.h>
#include <stdint.h>

/* Raise the limit as far as we may, and warn if that is too low for this many clients. */
void descriptors_raise_limit(uint32_t max_clients, struct logger *logger);

/* Whether one more connection would leave the reserve alone. `open_fd` is any open descriptor. */
bool descriptors_have_room(int open_fd);

#endif
