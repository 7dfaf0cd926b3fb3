/*
 * crierd.h - the real daemon, on a free port of the loopback interface.
 *
 *     struct crierd *broker = CRIERD("--max-frame", "4K");     or CRIERD(NULL)
 *     struct peer *ann = peer_open(broker->address, "{}");
 *     ...
 *     crierd_stop(broker);
 *
 * End with crierd_stop(): its exit status is how a sanitizer's finding fails the test. To freeze
 * it, process_signal(broker->process, SIGSTOP); its log is process_errors(broker->process).
 */
#ifndef CRIER_TESTS_CRIERD_H
#define CRIER_TESTS_CRIERD_H

#include "tests/support/process.h"

#define CRIERD(...) crierd_start(&(struct command){.argv = STRINGS(__VA_ARGS__)})

struct crierd {
    const char *address; /* "127.0.0.1:PORT" */
    int port;
    struct process *process;
    struct command command; /* As given to crierd_start(). It may be changed for a restart. */
};

/* `command->argv` has only the flags that follow our own --listen. Returns once it listens. */
struct crierd *crierd_start(const struct command *command);

/* SIGTERM, after which it must exit with 0. */
void crierd_stop(struct crierd *broker);

/* SIGKILL. */
void crierd_kill(struct crierd *broker);

/* Stop it if it is running, and start it again on the same port. */
void crierd_restart(struct crierd *broker);

#endif
