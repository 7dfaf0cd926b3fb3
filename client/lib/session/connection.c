/*
 * connection.c - getting a connection, and what follows when one fails.
 */
#include "client/lib/session/connection.h"

#include "client/lib/session/hello.h"
#include "client/lib/session/recovery.h"
#include "client/lib/session/report.h"

bool crier_connection_advance(struct crier_engine *engine, double now)
{
    struct crier_transport *transport = engine->environment.transport;
    const struct crier_server *server = engine->servers.current;
    /* An endpoint that fails at once gives way to the next at once. */
    while (engine->phase == CRIER_PHASE_CONNECTING && server == engine->servers.current &&
           now >= server->due) {
        struct crier_fault fault;
        enum crier_transport_state before = transport->state;
        int rc = transport->ops->connect(transport, (size_t)(server - engine->servers.all), &fault);
        if (transport->state != before)
            engine->heartbeat.silence = 0;
        if (rc == 0)
            return transport->has_more;
        if (rc > 0 && crier_hello_build(engine) == 0) {
            engine->phase = CRIER_PHASE_HELLO;
            break;
        }
        if (rc > 0)
            crier_fault_set_no_memory(&fault);
        crier_connection_fail(engine, &fault);
    }
    return false;
}

/* We report nothing until every server has failed, and then only what the program has not heard. */
static void report_failed_servers(struct crier_engine *engine)
{
    if (!crier_servers_all_failed(&engine->servers))
        return;
    for (size_t i = 0; i < engine->servers.count; i++) {
        struct crier_server *server = &engine->servers.all[i];
        if (!server->is_unreported || server->last_error.error == 0)
            continue;
        server->is_unreported = false;
        crier_report(engine,
                     (crier_status){.kind = CRIER_DISCONNECTED,
                                    .error = server->last_error.error,
                                    .cause = server->last_error.cause,
                                    .server = server->text},
                     "cannot connect to %s: %s", server->text, server->last_error.text);
    }
}

static void on_attempt_failed(struct crier_engine *engine, const struct crier_fault *fault)
{
    struct crier_transport *transport = engine->environment.transport;
    struct crier_fault *kept = &engine->endpoint_error;
    /* A bad certificate at one endpoint says more than a closed port at the next. */
    if (kept->error == 0 || kept->error == CRIER_ECONNECT)
        *kept = *fault;
    if (transport->ops->next_endpoint(transport))
        return;
    crier_servers_on_failed(&engine->servers, kept, engine->environment.now());
    kept->error = 0;
    if (engine->settings.token.serial != engine->settings.token.serial_in_hello)
        crier_servers_on_new_token(&engine->servers, engine->environment.now());
    report_failed_servers(engine);
}

static void report_lost_connection(struct crier_engine *engine, const struct crier_fault *fault)
{
    crier_report(engine, (crier_status){.kind = CRIER_DISCONNECTED, .error = fault->error},
                 "lost the connection to %s: %s", engine->servers.current->text, fault->text);
}

void crier_connection_fail(struct crier_engine *engine, const struct crier_fault *fault)
{
    struct crier_transport *transport = engine->environment.transport;
    bool was_online = engine->phase == CRIER_PHASE_ONLINE;
    transport->ops->disconnect(transport);
    crier_buffer_clear(&engine->inbox.bytes);
    engine->inbox.used = 0;
    engine->heartbeat.silence = 0;
    engine->phase = CRIER_PHASE_CONNECTING;

    if (fault->error == CRIER_EREPLACED || fault->error == CRIER_EKICKED) {
        crier_record_failure(engine, fault->error, 0);
        crier_recovery_abandon(engine, fault->error);
        report_lost_connection(engine, fault);
    } else if (was_online) {
        if (fault->error == CRIER_EPROTOCOL)
            engine->session.is_resumable = false; /* Resuming would bring the same bytes again. */
        crier_servers_on_lost(&engine->servers, fault, engine->environment.now());
        report_lost_connection(engine, fault);
    } else {
        on_attempt_failed(engine, fault);
    }
}
