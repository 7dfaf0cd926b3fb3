/*
 * connection.c - getting a connection, and what follows when one fails.
 */
#include "client/lib/client.h"

void crier_connection_advance(crier *client, double now)
{
    struct crier_link *link = &client->link;
    const struct crier_server *server = client->servers.current;
    /* An endpoint that fails at once gives way to the next at once. */
    while (client->phase == CRIER_DIALING && server == client->servers.current &&
           now >= server->due) {
        enum crier_link_state before = link->state;
        int rc = crier_link_dial(link, server);
        if (link->state != before)
            client->pulse.silence = 0;
        if (rc == 0)
            return;
        if (rc > 0 && crier_hello_build(client) == 0) {
            client->phase = CRIER_GREETING;
            return;
        }
        if (rc > 0)
            crier_fault_no_memory(&link->fault);
        crier_connection_fail(client, &link->fault);
    }
}

/* Not until every server has failed, and then only what the program has not heard already. */
static void report_failures(crier *client)
{
    if (!crier_servers_all_failed(&client->servers))
        return;
    for (size_t i = 0; i < client->servers.count; i++) {
        struct crier_server *server = &client->servers.all[i];
        if (!server->is_news)
            continue;
        server->is_news = false;
        crier_reportf(client,
                      (crier_status){.kind = CRIER_DISCONNECTED,
                                     .error = server->fault.error,
                                     .server = server->text},
                      "cannot connect to %s: %s", server->text, server->fault.text);
    }
}

static void on_attempt_failed(crier *client, const struct crier_fault *fault)
{
    /* A bad certificate at one address says more than a closed port at the next. */
    if (client->setback.error == 0 || client->setback.error == CRIER_ECONNECT)
        client->setback = *fault;
    if (crier_link_next_endpoint(&client->link))
        return;
    crier_servers_failed(&client->servers, &client->setback);
    client->setback.error = 0;
    report_failures(client);
}

static void report_loss(crier *client, const struct crier_fault *fault)
{
    crier_reportf(client, (crier_status){.kind = CRIER_DISCONNECTED, .error = fault->error},
                  "lost the connection to %s: %s", client->servers.current->text, fault->text);
}

void crier_connection_fail(crier *client, const struct crier_fault *fault)
{
    bool was_online = client->phase == CRIER_ONLINE;
    crier_link_hang_up(&client->link);
    crier_buffer_clear(&client->inbox.bytes);
    client->inbox.used = 0;
    client->inbox.unfinished = false;
    client->pulse.silence = 0;
    client->phase = fault->error == CRIER_EREPLACED ? CRIER_ENDED : CRIER_DIALING;

    if (client->phase == CRIER_ENDED) {
        crier_note_failure(client, CRIER_EREPLACED, 0);
        report_loss(client, fault);
        crier_session_abandon(client, CRIER_EREPLACED);
    } else if (was_online) {
        crier_servers_lost(&client->servers, fault);
        report_loss(client, fault);
    } else {
        on_attempt_failed(client, fault);
    }
}
