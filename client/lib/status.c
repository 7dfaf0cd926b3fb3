/*
 * status.c - telling the program what happened.
 */
#include "client/lib/client.h"

#include <stdarg.h>
#include <stdio.h>

void crier_report(crier *client, crier_status status)
{
    if (client->options.on_status == NULL)
        return;
    char text[2 * CRIER_MAX_FAULT_TEXT];
    crier_text_copy(text, sizeof(text), span_of(status.text)); /* Some of it is the peer's. */
    status.text = text;
    if (status.server == NULL)
        status.server = client->servers.current->text;
    if (status.topic == NULL)
        status.topic = "";
    client->callbacks++;
    client->options.on_status(client, &status, client->options.status_owner);
}

void crier_reportf(crier *client, crier_status status, const char *format, ...)
{
    char text[2 * CRIER_MAX_FAULT_TEXT];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    status.text = text;
    crier_report(client, status);
}

void crier_note_failure(crier *client, int error, size_t lost)
{
    if (client->first_failure == 0)
        client->first_failure = error;
    client->lost += lost;
}

void crier_conclude(crier *client, struct crier_request *request, int result,
                    const crier_message *message)
{
    crier_reply_fn *on_reply = client->is_muted ? NULL : request->on_reply;
    void *owner = request->owner;
    /* The callback cannot be taken away now, and the message may point into the request. */
    crier_request_await(&client->requests, request, NULL, NULL);
    if (on_reply != NULL) {
        client->callbacks++;
        on_reply(client, result, message, owner);
    }
    crier_request_release(&client->requests, request);
}
