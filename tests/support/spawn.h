/*
 * spawn.h - the part of process.h that depends on the system. Tests do not call it.
 */
#ifndef CRIER_TESTS_SPAWN_H
#define CRIER_TESTS_SPAWN_H

#include "tests/support/process.h"

/* Start the command with the file `input` as its stdin, and set the process's pid and pipes. */
void spawn_start(struct process *process, const struct command *command, const char *input);

/* After SIGSTOP, returns only once the process has stopped. */
void spawn_signal(const struct process *process, int number);

/* Returns -1 while the process runs. It returns the status only once. */
int spawn_status(const struct process *process);

#endif
