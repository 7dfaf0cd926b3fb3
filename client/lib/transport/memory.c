/*
 * memory.c - the transport to a broker inside this process. libcrier-memory supplies the broker.
 *
 * The broker has no thread: it runs inside the reads and writes of its clients. Those may belong to
 * different threads, so one lock guards all that is in this file. No callback runs under the lock.
 */
#include "client/lib/transport/memory.h"

#include "client/lib/platform/system.h"
#include "client/lib/platform/wakeup.h"
#include "client/lib/transport/embedded.h"
#include "proto/queue.h"

#include <crier/memory.h>
#include <math.h>
#include <stdlib.h>

struct named_broker {
    LIST_ENTRY(named_broker) in_brokers;
    const struct crier_embedded_ops *ops;
    struct crier_embedded_broker *core;
    size_t client_count;
    uint64_t due; /* The core has work again at this time. */

    /* These clients have asked how long they may sleep, and none was told later than `told_due`. */
    LIST_HEAD(, memory) sleepers;
    uint64_t told_due;

    size_t name_size;
    uint8_t name[];
};

struct memory {
    struct crier_transport transport;
    struct named_broker *broker;
    struct crier_embedded_stream *stream; /* This is NULL while there is no connection. */
    struct crier_wakeup wakeup;
    bool is_woken; /* The wakeup is set. Knowing that saves system calls. */
    bool is_sleeper;
    LIST_ENTRY(memory) in_sleepers;
};

static const struct crier_embedded_ops *registered;
static LIST_HEAD(, named_broker) brokers;

void crier_memory_register(const struct crier_embedded_ops *ops)
{
    crier_lock_process();
    registered = ops;
    crier_unlock_process();
}

bool crier_memory_is_linked(void)
{
    crier_lock_process();
    bool is_linked = registered != NULL;
    crier_unlock_process();
    return is_linked;
}

/* ---- Waking clients ---- */

static void stop_sleeping(struct memory *memory)
{
    if (memory->is_sleeper)
        LIST_REMOVE(memory, in_sleepers);
    memory->is_sleeper = false;
}

static void set_woken(struct memory *memory, bool is_woken)
{
    if (memory->is_woken != is_woken)
        crier_wakeup_set(&memory->wakeup, is_woken);
    memory->is_woken = is_woken;
    stop_sleeping(memory);
}

static void wake_client(void *memory)
{
    set_woken(memory, true);
}

/* The client that sets a timer may never poll again, so those that sleep must hear of it. */
static void run_broker(struct named_broker *broker)
{
    broker->due = broker->ops->run(broker->core);
    while (broker->due < broker->told_due && !LIST_EMPTY(&broker->sleepers))
        wake_client(LIST_FIRST(&broker->sleepers));
}

/* ---- The brokers ---- */

static void fill_with_random(void *out, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t seed = crier_system_seed();
        memcpy((uint8_t *)out + at, &seed, size - at < sizeof(seed) ? size - at : sizeof(seed));
    }
}

static uint64_t read_clock(void)
{
    return (uint64_t)(crier_system_now() * 1e6);
}

static uint64_t read_wall_clock(void)
{
    return (uint64_t)(crier_system_date() * 1e6);
}

/* Returns NULL if memory is short. */
static struct named_broker *find_or_create_broker(struct span name)
{
    static const struct crier_embedded_system system = {fill_with_random, read_clock,
                                                        read_wall_clock};
    struct named_broker *broker;
    LIST_FOREACH (broker, &brokers, in_brokers) {
        if (span_equal(name, (struct span){broker->name, broker->name_size}))
            return broker;
    }
    broker = calloc(1, sizeof(*broker) + name.size);
    if (broker == NULL || (broker->core = registered->create(&system)) == NULL) {
        free(broker);
        return NULL;
    }
    broker->ops = registered;
    broker->name_size = span_copy(broker->name, name).size;
    LIST_INSERT_HEAD(&brokers, broker, in_brokers);
    return broker;
}

static void release_broker(struct named_broker *broker)
{
    if (--broker->client_count > 0)
        return;
    LIST_REMOVE(broker, in_brokers);
    broker->ops->destroy(broker->core);
    free(broker);
}

/* ---- The transport ---- */

static struct memory *memory_of(struct crier_transport *transport)
{
    return (struct memory *)transport;
}

static int memory_connect(struct crier_transport *transport, size_t server,
                          struct crier_fault *fault)
{
    (void)server;
    struct memory *memory = memory_of(transport);
    crier_lock_process();
    memory->stream = memory->broker->ops->connect(memory->broker->core, wake_client, memory);
    crier_unlock_process();
    if (memory->stream == NULL)
        return crier_fault_set_no_memory(fault);
    transport->state = CRIER_TRANSPORT_OPEN;
    return 1;
}

static void close_stream(struct memory *memory)
{
    if (memory->stream != NULL)
        memory->broker->ops->disconnect(memory->stream);
    memory->stream = NULL;
    stop_sleeping(memory);
}

static void memory_disconnect(struct crier_transport *transport)
{
    struct memory *memory = memory_of(transport);
    crier_lock_process();
    close_stream(memory);
    set_woken(memory, false);
    run_broker(memory->broker);
    crier_unlock_process();
    *transport = (struct crier_transport){.ops = transport->ops};
}

static bool memory_next_endpoint(struct crier_transport *transport)
{
    (void)transport;
    return false;
}

static int memory_read(struct crier_transport *transport, void *out, size_t capacity,
                       struct crier_fault *fault)
{
    struct memory *memory = memory_of(transport);
    crier_lock_process();
    run_broker(memory->broker);
    int size = memory->broker->ops->read(memory->stream, out, capacity);
    if (size == 0)
        set_woken(memory, false);
    crier_unlock_process();
    transport->has_more = size > 0;
    return size >= 0 ? size : crier_fault_set(fault, CRIER_ECONNECT, "the broker hung up");
}

static size_t memory_write(struct crier_transport *transport, const struct span *spans,
                           size_t count)
{
    struct memory *memory = memory_of(transport);
    size_t total = 0;
    crier_lock_process();
    for (size_t i = 0; i < count; i++)
        total += memory->broker->ops->write(memory->stream, spans[i].data, spans[i].size);
    run_broker(memory->broker);
    crier_unlock_process();
    transport->is_blocked = total == 0;
    return total;
}

static double memory_timeout(struct crier_transport *transport)
{
    struct memory *memory = memory_of(transport);
    struct named_broker *broker = memory->broker;
    if (memory->stream == NULL)
        return INFINITY;
    crier_lock_process();
    stop_sleeping(memory);
    LIST_INSERT_HEAD(&broker->sleepers, memory, in_sleepers);
    memory->is_sleeper = true;
    uint64_t due = broker->told_due = broker->due;
    crier_unlock_process();
    return (double)due / 1e6 - crier_system_now();
}

static bool memory_wait(struct crier_transport *transport, double seconds)
{
    return crier_wakeup_wait(&memory_of(transport)->wakeup, seconds);
}

static int memory_descriptor(const struct crier_transport *transport)
{
    return crier_wakeup_descriptor(&((const struct memory *)transport)->wakeup);
}

/* This wakes nobody: in a forked child, the other clients' wakeups are the parent's too. */
static void memory_destroy(struct crier_transport *transport)
{
    struct memory *memory = memory_of(transport);
    crier_lock_process();
    close_stream(memory);
    release_broker(memory->broker);
    crier_unlock_process();
    crier_wakeup_close(&memory->wakeup);
    free(memory);
}

static const struct crier_transport_ops memory_ops = {
    .connect = memory_connect,
    .disconnect = memory_disconnect,
    .next_endpoint = memory_next_endpoint,
    .read = memory_read,
    .write = memory_write,
    .timeout = memory_timeout,
    .wait = memory_wait,
    .descriptor = memory_descriptor,
    .destroy = memory_destroy,
    .is_in_process = true,
};

int crier_memory_new(struct crier_transport **out, struct span name)
{
    if (!crier_memory_is_linked())
        return CRIER_ENOTLINKED;
    struct memory *memory = calloc(1, sizeof(*memory));
    if (memory == NULL)
        return CRIER_ENOMEM;
    if (!crier_wakeup_open(&memory->wakeup)) {
        free(memory);
        return CRIER_ESYSTEM;
    }
    crier_lock_process();
    memory->broker = find_or_create_broker(name);
    if (memory->broker != NULL)
        memory->broker->client_count++;
    crier_unlock_process();
    if (memory->broker == NULL) {
        crier_wakeup_close(&memory->wakeup);
        free(memory);
        return CRIER_ENOMEM;
    }
    memory->transport.ops = &memory_ops;
    *out = &memory->transport;
    return 0;
}
