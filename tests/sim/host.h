/*
 * host.h - the simulation's broker and its disk. Only host.c looks inside the broker's core.
 */
#ifndef CRIER_TESTS_HOST_H
#define CRIER_TESTS_HOST_H

#include "tests/sim/world.h"

/* Start a broker with what is on the disk. It tells the ledger what it accepts. */
void host_start(struct world *world);

/* As with kill -9, what is on the wires may still arrive, and the disk may have its last write. */
void host_kill(struct world *world);

/* Stop, and start a broker that carries on with the sessions. No will may go missing in this. */
void host_restart_keeping_sessions(struct world *world);

/* Stop the broker in good order. A client whose wire is full misses its last frames. */
void host_stop(struct world *world);

/* Let the broker do the work that is ready. */
void host_run(struct world *world);

/* Move everybody's clock on. */
void host_pass_time(struct world *world, uint64_t ms);

/* Finish the write that the disk is doing, if there is one. */
void host_finish_write(struct world *world, bool fails);

/* These look into the broker's cache. The first returns false if the topic has no entry. */
bool host_read_entry(struct cached_message *out, const struct world *world, const char *topic);
size_t host_count_entries(const struct world *world);
bool host_has_prize(const struct world *world, size_t prize);

#endif
