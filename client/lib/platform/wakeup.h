/*
 * wakeup.h - what the clients of a broker inside the process need if they belong to several
 * threads: a flag that one can wait on and another can set, and a lock.
 */
#ifndef CRIER_PLATFORM_WAKEUP_H
#define CRIER_PLATFORM_WAKEUP_H

#include <stdbool.h>
#include <stdint.h>

/* The two handles are the same, except where the flag is a pipe. */
struct crier_wakeup {
    intptr_t read_handle, write_handle;
};

/* A new wakeup is not set. Returns false if the system has no descriptor to spare. */
bool crier_wakeup_open(struct crier_wakeup *wakeup);
void crier_wakeup_close(struct crier_wakeup *wakeup);

void crier_wakeup_set(struct crier_wakeup *wakeup, bool is_set);

/* Block until the wakeup is set or the time has passed. Returns false if a signal came first. */
bool crier_wakeup_wait(struct crier_wakeup *wakeup, double seconds);

/* Returns crier_fd(), which is readable (on Windows, set) while the wakeup is set. */
int crier_wakeup_descriptor(const struct crier_wakeup *wakeup);

/* The library has one lock, which is not recursive. A forked child finds it free. */
void crier_lock_process(void);
void crier_unlock_process(void);

#endif
