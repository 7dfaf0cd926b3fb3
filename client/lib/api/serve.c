/*
 * serve.c - the calls of a worker.
 */
#include "client/lib/api/events.h"
#include "client/lib/session/outbox.h"
#include "client/lib/session/worker.h"

enum {
    DEFAULT_CONCURRENCY = 16
};

crier_handle crier_serve(crier *client, const char *pattern, crier_call_fn *on_call, void *owner,
                         unsigned concurrency)
{
    on_call = CRIER_OR_EVENT(client, on_call, crier_queue_call);
    if (client == NULL || pattern == NULL || on_call == NULL || concurrency > CRIER_MAX_CONCURRENCY)
        return CRIER_EINVAL;
    if (crier_pattern_check(span_of(pattern)) != NULL)
        return CRIER_ETOPIC;
    int rc = crier_check_available(&client->engine, CRIER_FEATURE_CALL);
    if (rc < 0)
        return rc;
    return crier_service_add(&client->engine, span_of(pattern), on_call, owner,
                             concurrency > 0 ? concurrency : DEFAULT_CONCURRENCY);
}

int crier_unserve(crier *client, crier_handle service)
{
    return client != NULL ? crier_service_remove(&client->engine, service) : CRIER_EINVAL;
}

int crier_answer(crier *client, crier_call_id call, const crier_value *args, size_t count)
{
    struct crier_args checked;
    int rc =
        client != NULL ? crier_args_check(&checked, args, count, CRIER_ARGS_DEPTH) : CRIER_EINVAL;
    if (rc < 0)
        return rc;
    crier_client_claim(client);
    return crier_worker_answer(&client->engine, call, &checked, NULL);
}

int crier_fail(crier *client, crier_call_id call, const char *text)
{
    if (client == NULL || text == NULL)
        return CRIER_EINVAL;
    crier_client_claim(client);
    return crier_worker_answer(&client->engine, call, NULL, text);
}
