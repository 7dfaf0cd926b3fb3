/*
 * connection.c - a command's connection to the broker.
 */
#include "client/cli/connection.h"

#include "client/cli/clock.h"
#include "client/cli/report.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The longest sleep, in seconds. It limits the delay when a signal arrives just before we sleep. */
#define MAX_SLEEP 0.25
#define POLL_BUDGET 0.02
#define CLOSE_TIMEOUT 1.0
/* The system's resolver gives each of up to three name servers 5 s before it asks the next. */
#define LOOKUP_TIMEOUT 15.0

static volatile sig_atomic_t interrupted;

static void on_signal(int number)
{
    (void)number;
    interrupted = true;
    alarm(1); /* The alarm interrupts a blocking write that has not started yet. */
}

void catch_interruptions(void)
{
    /* SA_RESTART is left out, so that a signal also interrupts a write to a full pipe. */
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND}, before;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_signal}, NULL);
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++) {
        sigaction(numbers[i], NULL, &before);
        /* A signal that is ignored, as under nohup, stays ignored. */
        if (before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
}

bool was_interrupted(void)
{
    return interrupted;
}

static bool check_name(const char *name, const char *kind, const char *problem)
{
    if (problem != NULL)
        report("'%.600s' is not a %s: %s", name, kind, problem);
    return problem == NULL;
}

bool check_topic(const char *topic)
{
    return check_name(topic, "topic", crier_topic_problem(topic));
}

bool check_pattern(const char *pattern)
{
    return check_name(pattern, "pattern", crier_pattern_problem(pattern));
}

static void report_token_hint(void)
{
    if (common.token == NULL)
        report("give your token in CRIER_TOKEN");
    else if (strpbrk(common.token, "\r\n") != NULL)
        report("CRIER_TOKEN has a newline or carriage return in it; remove that");
    else
        report("the token came from CRIER_TOKEN");
}

static void report_failure(struct connection *conn, const crier_status *status)
{
    report("%s", status->text);
    conn->failed = true;
    if (conn->was_connected)
        return;
    if (status->error == CRIER_ECONNECT) {
        bool is_default = strcmp(common.server, CRIER_DEFAULT_SERVER) == 0;
        report("is a broker running? Start one with `crierd%s`, or name another with --server",
               is_default ? "" : " --listen ADDR");
    } else if (status->error == CRIER_EDENIED) {
        report_token_hint();
    }
}

/* Returns whether libcrier stops reconnecting after this error. */
static bool is_final(int error)
{
    return error == CRIER_EKICKED || error == CRIER_EEXPIRED;
}

static void on_disconnected(struct connection *conn, const crier_status *status)
{
    if (!conn->was_connected && status->cause == CRIER_ESLOWLOOKUP) {
        /* libcrier goes on waiting for the answer, and reports the next outcome that differs. */
        report("%s; still waiting", status->text);
        conn->reconnect_deadline = conn->opened_at + LOOKUP_TIMEOUT;
    } else if (!conn->was_connected || conn->reconnect_timeout == 0 || is_final(status->error)) {
        report_failure(conn, status);
    } else if (!conn->is_disconnected) {
        conn->reconnect_deadline = monotonic_seconds() + conn->reconnect_timeout;
        if (!conn->reconnects_quietly)
            report("%s; trying again", status->text);
    }
    conn->is_disconnected = true;
}

static void on_connected(struct connection *conn, const crier_status *status)
{
    if (conn->was_connected && conn->is_disconnected && !conn->reconnects_quietly)
        report("connected to %s again", status->server);
    conn->was_connected = true;
    conn->is_disconnected = false;
}

static void on_status(crier *client, const crier_status *status, void *owner)
{
    (void)client;
    struct connection *conn = owner;
    if (conn->failed)
        return;
    switch (status->kind) {
    case CRIER_CONNECTED:
    case CRIER_RESUMED:
        on_connected(conn, status);
        break;
    case CRIER_DISCONNECTED:
        on_disconnected(conn, status);
        break;
    case CRIER_GAP:
        if (conn->on_gap != NULL)
            conn->on_gap(status->count, conn->owner);
        break;
    case CRIER_IN_DOUBT:
        /* A command that reconnects for ever has only requests that libcrier repeats. */
        if (!isinf(conn->reconnect_timeout))
            report_failure(conn, status);
        break;
    case CRIER_ERROR:
        report_failure(conn, status);
        break;
    default:
        break;
    }
}

bool connection_open(struct connection *conn)
{
    crier_options options = {
        .size = sizeof(options),
        .name = common.name != NULL ? common.name : conn->name,
        .token = common.token,
        .ca_file = common.ca_file,
        .on_status = on_status,
        .status_owner = conn,
        .observer = !conn->holds_senders,
        .linger = conn->reconnect_timeout > 0 ? conn->linger : -1,
    };
    conn->opened_at = monotonic_seconds();
    conn->failed =
        !check_name(common.server, "broker's address", crier_servers_problem(common.server));
    int result = conn->failed ? 0 : crier_open(&conn->client, common.server, &options);
    if (result == CRIER_ETLS && common.ca_file != NULL) {
        report("cannot read any certificate from %s", common.ca_file);
        conn->failed = true;
    }
    connection_check(conn, result, "connect to", common.server);
    while (!conn->failed && !conn->was_connected)
        conn->failed |= !connection_step(conn, INFINITY, NULL);
    return !conn->failed;
}

enum exit_status connection_close(struct connection *conn, enum exit_status status)
{
    progress_clear();
    if (conn->failed)
        status = EXIT_ERROR;
    conn->failed = true; /* The exit status is now decided, so this silences any later error. */
    if (conn->client != NULL)
        crier_close(conn->client, crier_is_connected(conn->client) ? CLOSE_TIMEOUT : 0);
    return status;
}

static bool check_reconnect_deadline(struct connection *conn)
{
    if (!conn->failed && conn->is_disconnected && monotonic_seconds() > conn->reconnect_deadline) {
        if (conn->was_connected)
            report("the broker has been gone for %g s; it may not have received every message",
                   conn->reconnect_timeout);
        else
            report("no name server has answered in %g s", LOOKUP_TIMEOUT);
        conn->failed = true;
    }
    return !conn->failed;
}

bool connection_poll(struct connection *conn)
{
    connection_check(conn, crier_poll(conn->client, POLL_BUDGET), "talk to", common.server);
    return check_reconnect_deadline(conn);
}

bool connection_step_many(struct connection *conn, double timeout, struct pollfd *fds, size_t count)
{
    double due = crier_timeout(conn->client);
    double sleep = fmax(0, fmin(fmin(timeout, MAX_SLEEP), due < 0 ? INFINITY : due));
    fds[0] = (struct pollfd){.fd = crier_fd(conn->client), .events = POLLIN};
    if (!interrupted)
        ppoll(fds, count, &(struct timespec){.tv_nsec = (long)(sleep * 1e9)}, NULL);
    return connection_poll(conn) && !interrupted;
}

bool connection_step(struct connection *conn, double timeout, struct pollfd *other)
{
    struct pollfd fds[2] = {[1].fd = -1};
    if (other != NULL)
        fds[1] = (struct pollfd){.fd = other->fd, .events = other->events};
    bool is_running = connection_step_many(conn, timeout, fds, 2);
    if (other != NULL)
        other->revents = fds[1].revents;
    return is_running;
}

void connection_hold(struct connection *conn)
{
    fflush(stdout);
    while (!conn->failed && connection_step(conn, INFINITY, NULL))
        continue;
}

bool connection_sync(struct connection *conn)
{
    int result = CRIER_ETIMEDOUT;
    while (result == CRIER_ETIMEDOUT && check_reconnect_deadline(conn)) {
        if (interrupted)
            return false;
        result = crier_sync(conn->client, MAX_SLEEP);
    }
    return connection_check(conn, result, "get confirmation from", common.server);
}

bool connection_check(struct connection *conn, int64_t result, const char *verb, const char *object)
{
    if (result < 0 && !conn->failed) {
        report("cannot %s %s: %s", verb, object, crier_strerror((int)result));
        conn->failed = true;
    }
    return !conn->failed;
}
