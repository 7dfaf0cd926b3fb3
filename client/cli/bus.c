/*
 * bus.c - a command's connection to the broker.
 */
#include "client/cli/bus.h"

#include "client/cli/say.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* The longest sleep. It bounds how late we notice a signal that came just before it. */
#define MAX_SLEEP 0.25
#define POLL_BUDGET 0.02
#define GOODBYE_TIMEOUT 1.0

static volatile sig_atomic_t interrupted;

static void on_signal(int number)
{
    (void)number;
    interrupted = true;
    alarm(1); /* The write that blocks may be one that has yet to begin. */
}

void catch_interruptions(void)
{
    /* No SA_RESTART: a write to a full pipe has to end too. */
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND}, before;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_signal}, NULL);
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++) {
        sigaction(numbers[i], NULL, &before);
        if (before.sa_handler != SIG_IGN) /* As under nohup. */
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
        say("'%.600s' is not a %s: %s", name, kind, problem);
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

static void fail(struct bus *bus, const crier_status *status)
{
    say("%s", status->text);
    bus->failed = true;
    if (bus->was_connected)
        return;
    if (status->error == CRIER_ECONNECT) {
        bool is_default = strcmp(common.server, CRIER_DEFAULT_SERVER) == 0;
        say("is a broker running? Start one with `crierd%s`, or name another with --server",
            is_default ? "" : " --listen ADDR");
    } else if (status->error == CRIER_EDENIED) {
        say(common.token ? "the token came from CRIER_TOKEN" : "give your token in CRIER_TOKEN");
    }
}

static void on_lost(struct bus *bus, const crier_status *status)
{
    if (!bus->was_connected || bus->patience == 0) {
        fail(bus, status);
    } else if (!bus->is_lost) {
        bus->give_up_at = now() + bus->patience;
        if (!bus->is_silent)
            say("%s; trying again", status->text);
    }
    bus->is_lost = true;
}

static void on_found(struct bus *bus, const crier_status *status)
{
    if (bus->is_lost && !bus->is_silent)
        say("connected to %s again", status->server);
    bus->was_connected = true;
    bus->is_lost = false;
}

static void on_status(crier *client, const crier_status *status, void *owner)
{
    (void)client;
    struct bus *bus = owner;
    if (bus->failed)
        return;
    switch (status->kind) {
    case CRIER_CONNECTED:
    case CRIER_RESUMED:
        on_found(bus, status);
        break;
    case CRIER_DISCONNECTED:
        on_lost(bus, status);
        break;
    case CRIER_GAP:
        if (bus->on_gap != NULL)
            bus->on_gap(status->count, bus->owner);
        break;
    case CRIER_IN_DOUBT:
        if (!isinf(bus->patience)) /* Those who wait for ever only read, and can ask again. */
            fail(bus, status);
        break;
    case CRIER_ERROR:
        fail(bus, status);
        break;
    default:
        break;
    }
}

bool bus_open(struct bus *bus)
{
    crier_options options = {
        .size = sizeof(options),
        .name = bus->name,
        .token = common.token,
        .ca_file = common.ca_file,
        .on_status = on_status,
        .status_owner = bus,
        .observer = !bus->holds,
        .linger = bus->patience > 0 ? 0 : -1,
    };
    bus->failed =
        !check_name(common.server, "broker's address", crier_servers_problem(common.server));
    int result = bus->failed ? 0 : crier_open(&bus->client, common.server, &options);
    if (result == CRIER_ETLS && common.ca_file != NULL) {
        say("cannot read any certificate from %s", common.ca_file);
        bus->failed = true;
    }
    bus_check(bus, result, "connect to", common.server);
    while (!bus->failed && !bus->was_connected)
        bus->failed |= !bus_step(bus, INFINITY, NULL);
    return !bus->failed;
}

enum exit_status bus_close(struct bus *bus, enum exit_status status)
{
    progress_clear();
    if (bus->failed)
        status = EXIT_TROUBLE;
    bus->failed = true; /* The outcome is settled: nothing that happens now is worth a remark. */
    if (bus->client != NULL)
        crier_close(bus->client, crier_is_connected(bus->client) ? GOODBYE_TIMEOUT : 0);
    return status;
}

static bool is_well(struct bus *bus)
{
    if (!bus->failed && bus->is_lost && now() > bus->give_up_at) {
        say("the broker has been gone for %g s; it may not have all that was sent", bus->patience);
        bus->failed = true;
    }
    return !bus->failed;
}

bool bus_poll(struct bus *bus)
{
    bus_check(bus, crier_poll(bus->client, POLL_BUDGET), "talk to", common.server);
    return is_well(bus);
}

bool bus_step(struct bus *bus, double timeout, struct pollfd *other)
{
    double due = crier_timeout(bus->client);
    double sleep = fmax(0, fmin(fmin(timeout, MAX_SLEEP), due < 0 ? INFINITY : due));
    struct pollfd fds[] = {{.fd = crier_fd(bus->client), .events = POLLIN}, {.fd = -1}};
    if (other != NULL)
        fds[1] = (struct pollfd){.fd = other->fd, .events = other->events};
    if (!interrupted)
        ppoll(fds, 2, &(struct timespec){.tv_nsec = (long)(sleep * 1e9)}, NULL);
    if (other != NULL)
        other->revents = fds[1].revents;
    return bus_poll(bus) && !interrupted;
}

bool bus_sync(struct bus *bus)
{
    int result = CRIER_ETIMEDOUT;
    while (result == CRIER_ETIMEDOUT && is_well(bus))
        result = crier_sync(bus->client, MAX_SLEEP);
    return bus_check(bus, result, "finish with", common.server);
}

bool bus_check(struct bus *bus, int64_t result, const char *verb, const char *object)
{
    if (result < 0 && !bus->failed) {
        say("cannot %s %s: %s", verb, object, crier_strerror((int)result));
        bus->failed = true;
    }
    return !bus->failed;
}
