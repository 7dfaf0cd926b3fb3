/*
 * rig.h - the crier command against a real broker.
 *
 * The other end of a test is a peer, which speaks raw frames, so that no fault of the command can
 * cancel itself out.
 */
#ifndef CRIER_TESTS_CLI_RIG_H
#define CRIER_TESTS_CLI_RIG_H

#include "tests/support/support.h"

#define PROGRAM "client/cli/crier"

/* Run crier to its end, or only start it. `server` is an address. */
#define CRIER(server, ...) RUN(PROGRAM, "-s", server, __VA_ARGS__)
#define START_CRIER(server, ...) START(PROGRAM, "-s", server, __VA_ARGS__)
#define FEED_CRIER(text, server, ...) \
    process_run(                      \
        &(struct command){.argv = STRINGS(PROGRAM, "-s", server, __VA_ARGS__), .input = (text)})

/* Run a line of bash, in which crier is a command and talks to `server`. */
struct process *shell(const char *server, const char *line);

/* It ended with this status and output, and said nothing on stderr. */
#define assert_prints(process, status, output) \
    assert_prints_at(__FILE__, __LINE__, process, status, output)

/* It ended with status 2, and said this among the rest. */
#define assert_fails(process, reason) assert_fails_at(__FILE__, __LINE__, process, reason)

void assert_prints_at(const char *file, int line, struct process *process, int status,
                      const char *output);
void assert_fails_at(const char *file, int line, struct process *process, const char *reason);

/* An address at which no broker listens. */
const char *nowhere(void);

/* A peer called bob that is subscribed to `pattern`. */
struct peer *listener(const struct crierd *broker, const char *pattern);

/* Dispatch, or cache, and wait until the broker has done it. `args` is JSON as in json.h. */
void announce(const struct crierd *broker, const char *topic, const char *args);
void store(const struct crierd *broker, const char *topic, const char *args);

/* One of the figures of INSPECT "broker". "clients" includes the one that asks. */
int64_t broker_figure(const struct crierd *broker, const char *name);

#define await_subscriptions(broker, count) \
    eventually(broker_figure(broker, "subscriptions") == (count))

/* Take the peer's next frame, a message, and check that its args are exactly these bytes. */
void expect_args(struct peer *peer, const char *hex);

size_t count_lines(const char *text);

#endif
