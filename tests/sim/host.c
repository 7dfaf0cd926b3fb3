/*
 * host.c - the broker's core, with a back end that tells the ledger what the core accepts.
 */
#include "tests/sim/host.h"

#include "broker/core/cache/entries.h"
#include "tests/sim/ledger.h"

#include <stdlib.h>

static struct world *watcher;

static size_t number_in(struct span text)
{
    return strtoul(textf("%.*s", SPAN_ARG(text)), NULL, 10);
}

static struct message parse_message(const struct world *world, struct span fields)
{
    struct message message = {0};
    struct span topic = span_of("m/0");
    uint32_t count;
    verify(world,
           crier_take_str(&topic, &fields) && topic.size == 3 &&
               crier_take_array(&count, &fields) && crier_take_uint(&message.origin, &fields) &&
               crier_take_uint(&message.serial, &fields) && message.origin < MAX_EVENTS,
           "a message is garbled");
    message.topic = topic.data[2] - (unsigned)'0';
    return message;
}

static void on_forward(struct backend *backend, struct reply_handle from,
                       const struct message_batch *batch)
{
    (void)backend, (void)from;
    struct crier_frame frame;
    for (struct span rest = batch->frames; rest.size > 0; rest = span_skip(rest, frame.raw.size)) {
        verify(watcher,
               crier_frame_read(&frame, rest, SIZE_MAX, CRIER_REPLY_DEPTH) == CRIER_FRAME_OK,
               "a batch is not whole frames");
        ledger_on_accepted(watcher, parse_message(watcher, frame.fields));
    }
}

/* The core calls this as a SUBSCRIBE comes into force. A client's name is its index as a sender. */
static bool on_subscribed(struct backend *backend, struct reply_handle handle,
                          void (*confirm)(struct reply_handle handle))
{
    (void)backend;
    ledger_on_subscribed(watcher, &watcher->senders[number_in(session_name(handle.session))]);
    confirm(handle);
    return true;
}

/* The broker is taken to have been down for longer than any time to live. */
static void load_saved_entries(struct world *world)
{
    for (const struct saved_entry *saved = world->saved; saved < world->saved + MAX_SAVED;
         saved++) {
        struct disk_row row = {span_of(saved->topic),
                               {saved->args, saved->args_size},
                               saved->expires ? AT_ONCE : NEVER,
                               {span_of(""), saved->version, 0},
                               0};
        verify(world, saved->args_size == 0 || broker_load_row(world->broker, &row),
               "a row cannot be loaded");
    }
    broker_load_version_floor(world->broker, world->version_floor);
}

void host_start(struct world *world)
{
    struct limits limits = limits_default();
    limits.max_frame = MAX_FRAME;
    limits.max_backlog = world->max_backlog;
    world->broker = rig_broker(&limits, rng_next(&world->rng));
    rig_pass(world->broker, ++world->now_ms); /* The rig has set its clock back to the start. */

    watcher = world;
    world->broker->cache.backend.forward = on_forward;
    world->broker->cache.backend.await_earlier = on_subscribed;

    for (size_t i = 0; i < world->prize_count; i++) {
        if (!world->prizes[i].is_on_disk)
            continue;
        struct disk_row row = {span_of(textf("p/%zu", i)), span_of("\x90"), .expiry = NEVER};
        verify(world, broker_load_row(world->broker, &row), "a row cannot be loaded");
    }
    load_saved_entries(world);
    slow_disk_attach(&world->disk, world->broker);
}

static void save_entry(struct world *world, const struct disk_row *row)
{
    struct saved_entry *saved = world->saved;
    while (saved->topic[0] != '\0' && !span_is(row->topic, saved->topic))
        verify(world, ++saved < world->saved + MAX_SAVED, "the disk has too many topics");
    if (row->args.size > 0)
        span_copy(saved->topic, row->topic);
    saved->args_size = span_copy(saved->args, row->args).size;
    saved->version = row->stamp.version;
    saved->expires = row->expiry != NEVER;
}

static void commit_write(struct world *world)
{
    struct span prefix = span_of("p/");
    for (size_t i = 0; i < world->disk.row_count; i++) {
        const struct disk_row *row = &world->disk.rows[i];
        if (span_starts_with(row->topic, prefix))
            world->prizes[number_in(span_skip(row->topic, prefix.size))].is_on_disk =
                row->args.size > 0;
        else
            save_entry(world, row);
    }
    world->version_floor = world->disk.version_floor;
}

void host_finish_write(struct world *world, bool fails)
{
    if (world->disk.rows == NULL)
        return;
    if (!fails)
        commit_write(world);
    world->coverage->disk_failures += fails;
    slow_disk_finish(&world->disk, world->broker, fails ? "it is full" : NULL);
}

void host_stop(struct world *world)
{
    broker_stop(world->broker);
    rig_run(world->broker);
    while (world->disk.rows != NULL)
        host_finish_write(world, false);
    host_kill(world);
}

struct saved_sessions {
    struct byte_sink sink;
    struct crier_buffer bytes;
};

static void append_saved(struct byte_sink *sink, struct span bytes)
{
    crier_buffer_append(&CONTAINER_OF(sink, struct saved_sessions, sink)->bytes, bytes);
}

void host_restart_keeping_sessions(struct world *world)
{
    struct saved_sessions saved = {.sink = {append_saved}};
    broker_keep_sessions(world->broker);
    broker_stop(world->broker);
    rig_run(world->broker);
    broker_stop_now(world->broker);
    while (broker_save_now(world->broker, false))
        host_finish_write(world, false);
    verify(world, broker_save_sessions(world->broker, &saved.sink), "saving the sessions failed");
    world->coverage->holds += (unsigned)broker_stats(world->broker).total.holds;
    broker_free(world->broker);

    host_start(world);
    const char *problem = broker_restore_sessions(world->broker, crier_buffer_span(&saved.bytes));
    verify(world, problem == NULL, "restoring the sessions failed: %s", problem);
    world->coverage->restored += (unsigned)broker_stats(world->broker).total.restored;
    crier_buffer_free(&saved.bytes);
}

void host_kill(struct world *world)
{
    if (world->disk.rows != NULL && rng_one_in(&world->rng, 2))
        commit_write(world);
    for (size_t i = 0; i < world->attempt_count; i++)
        world->attempts[i].may_lack_will = true;
    world->coverage->holds += (unsigned)broker_stats(world->broker).total.holds;
    broker_free(world->broker);
}

void host_run(struct world *world)
{
    rig_run(world->broker);
}

void host_pass_time(struct world *world, uint64_t ms)
{
    world->now_ms += ms;
    rig_pass(world->broker, ms);
}

bool host_read_entry(struct cached_message *out, const struct world *world, const char *topic)
{
    const struct entry *entry = cache_find_entry(&world->broker->cache.entries, span_of(topic), 0);
    if (entry != NULL)
        *out = cache_read_entry(entry, NEVER);
    return entry != NULL;
}

size_t host_count_entries(const struct world *world)
{
    return (size_t)broker_stats(world->broker).cached;
}

bool host_has_prize(const struct world *world, size_t prize)
{
    struct cached_message message;
    return host_read_entry(&message, world, textf("p/%zu", prize));
}
