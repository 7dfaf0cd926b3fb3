/*
 * service.h - the running daemon: its start, its signals and its stop.
 */
#ifndef CRIER_DAEMON_SERVICE_H
#define CRIER_DAEMON_SERVICE_H

#include "broker/daemon/configuration.h"

/* What has been read and checked, before anything is opened. */
struct plan {
    struct command_line line;
    struct config config;
    struct endpoints for_clients, for_metrics;
};

/*
 * Serve until SIGTERM or SIGINT. The broker takes the plan's users, and a reload replaces its
 * configuration. False if the service could not start or go on; it has logged why.
 */
bool service_run(struct plan *plan);

#endif
