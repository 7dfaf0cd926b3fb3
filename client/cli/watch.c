/*
 * watch.c - subscribing until there is a reason to stop.
 *
 * libcrier calls a handler for each pattern that matches, but a message is to be written once:
 * so it belongs to the first of its patterns alone.
 */
#include "client/cli/watch.h"

#include "client/cli/say.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static bool replay, latest, lossless;
static uint64_t wanted = UINT64_MAX;
static double timeout = INFINITY;

const struct flag watch_flags[] = {
    {"replay", NULL, "begin with the cached messages that match", .on = &replay},
    {"latest", NULL, "when behind, skip to each topic's newest message", .on = &latest},
    {"lossless", NULL, "when behind, slow the senders down; a gap is an error", .on = &lossless},
    {"count", "N", "stop after N messages", .count = &wanted, .least = 1, .most = 1e14},
    {"timeout", "S", "stop after S seconds", .number = &timeout, .most = 1e9},
    {0},
};

struct listener {
    struct watch *watch;
    int index; /* Of its pattern. */
};

static bool wants_more(const struct watch *watch)
{
    return watch->seen < wanted && watch->write_error == 0;
}

static void note_write_error(struct watch *watch)
{
    if (watch->write_error == 0 && ferror(watch->out))
        watch->write_error = errno;
}

static void on_message(crier *client, const crier_message *message, void *owner)
{
    (void)client;
    const struct listener *listener = owner;
    struct watch *watch = listener->watch;
    for (int i = 0; i < listener->index; i++) {
        if (crier_topic_matches(crier_message_topic(message), watch->patterns[i]))
            return;
    }
    if (wants_more(watch)) {
        watch->seen++;
        watch->write_message(watch, message);
        note_write_error(watch);
    }
}

static void flush(struct watch *watch)
{
    if (watch->write_error == 0)
        fflush(watch->out);
    note_write_error(watch);
}

static void on_gap(int64_t count, void *owner)
{
    struct watch *watch = owner;
    if (!wants_more(watch))
        return;
    watch->had_gap = true;
    if (watch->write_gap != NULL)
        watch->write_gap(watch, count);
    flush(watch); /* So that on a terminal the remark stands where the gap is. */
    if (count < 0)
        say("gap: messages may be missing here");
    else
        say("gap: %" PRId64 " message%s missing here", count, count == 1 ? " is" : "s are");
}

bool watch_open(struct watch *watch, const char *name)
{
    for (int i = 0; i < watch->pattern_count; i++) {
        if (!check_pattern(watch->patterns[i]))
            return false;
    }
    watch->bus = (struct bus){
        .name = name, .patience = INFINITY, .holds = lossless, .on_gap = on_gap, .owner = watch};
    if (bus_open(&watch->bus))
        return true;
    bus_close(&watch->bus, EXIT_TROUBLE);
    return false;
}

static void subscribe(struct watch *watch, struct listener *listeners)
{
    unsigned flags = (replay ? CRIER_REPLAY : 0) | (latest ? CRIER_LATEST : 0);
    for (int i = 0; i < watch->pattern_count; i++) {
        listeners[i] = (struct listener){watch, i};
        crier_handle handle = crier_subscribe(watch->bus.client, watch->patterns[i], on_message,
                                              &listeners[i], flags);
        bus_check(&watch->bus, handle, "subscribe to", watch->patterns[i]);
    }
    /* However short the time-out, it cuts no replay short and hides no refusal. */
    if (isfinite(timeout))
        bus_sync(&watch->bus);
}

/* Returns whether it was the time-out that ended it. */
static bool listen_to_the_end(struct watch *watch)
{
    /* With no events asked for, poll() still tells when a pipe has lost its reader. */
    struct pollfd output = {.fd = fileno(watch->out)};
    for (bool goes_on = !watch->bus.failed;;) {
        flush(watch);
        double elapsed = now() - watch->began_at;
        if (!goes_on || !wants_more(watch) || output.revents != 0)
            return false;
        if (elapsed >= timeout)
            return true;
        if (watch->shows_progress && progress_is_due())
            progress_show("%" PRIu64 " recorded in %.0f s; Ctrl-C stops", watch->seen, elapsed);
        goes_on = bus_step(&watch->bus, timeout - elapsed, &output);
    }
}

enum exit_status watch_run(struct watch *watch)
{
    struct listener *listeners = must(calloc((size_t)watch->pattern_count, sizeof(*listeners)));
    watch->began_at = now();
    catch_interruptions();
    subscribe(watch, listeners);
    bool timed_out = listen_to_the_end(watch);
    for (int i = 0; i < watch->pattern_count; i++)
        crier_unsubscribe_owner(watch->bus.client, &listeners[i]);
    free(listeners);

    clearerr(watch->out); /* Or main() would report it again. */
    enum exit_status status = EXIT_DONE;
    if (timed_out && (watch->seen == 0 || wanted != UINT64_MAX))
        status = EXIT_NOTHING;
    if (!check_written(watch->out_name, watch->write_error) || (lossless && watch->had_gap))
        status = EXIT_TROUBLE;
    return bus_close(&watch->bus, status);
}
