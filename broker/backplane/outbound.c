/*
 * outbound.c - passing messages on, holding their senders, and owning up to losses.
 */
#include "broker/backplane/outbound.h"

#include "broker/backplane/state.h"
#include "broker/core/outbox.h"

/* Enough to keep Redis busy. Any more would only delay the requests that queue behind it. */
enum {
    MAX_HIGH_WATER = 512 << 10
};

static size_t high_water(const struct backplane *backplane)
{
    size_t of_a_client = outbox_high_water(backplane->broker);
    return of_a_client < MAX_HIGH_WATER ? of_a_client : MAX_HIGH_WATER;
}

static bool may_hold(const struct backplane *backplane)
{
    const struct outbound *outbound = &backplane->outbound;
    bool stalled = outbound->timed_out && outbound->finished == backplane->calls.finished;
    return backplane->broker->limits.max_hold_ms > 0 && !stalled;
}

bool outbound_is_behind(const struct backplane *backplane)
{
    return calls_backlog(&backplane->calls) > high_water(backplane);
}

/* A sender is held only after its message is queued, so many at once need more than one's room. */
bool outbound_is_full(const struct backplane *backplane)
{
    const struct limits *limits = &backplane->broker->limits;
    size_t backlog = calls_backlog(&backplane->calls);
    return backlog > limits->max_backlog &&
           (!may_hold(backplane) || backlog > limits->max_memory / 4);
}

static void release_senders(struct outbound *outbound)
{
    for (size_t at = 0; at < outbound->held.size; at += sizeof(struct ticket)) {
        struct ticket ticket;
        memcpy(&ticket, outbound->held.data + at, sizeof(ticket));
        ticket_give_back(ticket);
    }
    crier_buffer_free(&outbound->held);
    evtimer_del(outbound->timer);
}

static void begin_period(struct backplane *backplane)
{
    uint32_t ms = backplane->broker->limits.max_hold_ms;
    backplane->outbound.finished = backplane->calls.finished;
    backplane->outbound.timed_out = false;
    event_add(backplane->outbound.timer, &(struct timeval){ms / 1000, ms % 1000 * 1000L});
}

static void on_period_over(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct backplane *backplane = context;
    broker_tick(backplane->broker);
    /* A reply that is here and not yet acted on shows that it is this broker that is busy. */
    if (backplane->calls.finished != backplane->outbound.finished ||
        backplane->uplink.commands.next != NULL || backplane->uplink.commands.reads_left > 0) {
        begin_period(backplane);
        return;
    }
    backplane->outbound.timed_out = true;
    release_senders(&backplane->outbound);
}

static void hold(struct backplane *backplane, struct ticket sender)
{
    struct crier_buffer *held = &backplane->outbound.held;
    if (held->size == 0)
        begin_period(backplane);
    crier_buffer_append(held, (struct span){(const uint8_t *)&sender, sizeof(sender)});
    if (!held->failed) {
        ticket_keep(sender);
        ticket_pause(sender);
    }
}

void outbound_forward(struct ticket from, const struct run *run)
{
    struct backplane *backplane = backplane_of(from.broker);

    /* After one loss nothing is passed on until the others are told, so their GAP is in place. */
    if (!backplane_is_up(backplane) || backplane->owes_gap) {
        backplane->owes_gap = true;
    } else if (outbound_is_full(backplane) || run->frames.size == 0) {
        log_line(from.broker->logger, LOG_LEVEL_WARNING,
                 "the back plane is too far behind: other brokers will miss messages");
        backplane->owes_gap = true;
        uplink_wake(&backplane->uplink);
    } else {
        calls_forward(backplane, run->name, run->frames);
    }
    if (from.session != NULL && outbound_is_behind(backplane) && may_hold(backplane))
        hold(backplane, from);
}

static void tell_of_gap(struct backplane *backplane)
{
    struct crier_buffer envelope = {0};
    envelope_begin(&envelope, &backplane->own, ENVELOPE_MISSED);
    struct span word = crier_buffer_span(&envelope);
    if (!envelope.failed &&
        calls_run(backplane, SCRIPT_BROADCAST, &word, 1, calls_check_passed_on, NULL))
        backplane->owes_gap = false;
    crier_buffer_free(&envelope);
}

void outbound_catch_up(struct backplane *backplane)
{
    if (calls_backlog(&backplane->calls) > high_water(backplane) / 2)
        return;
    if (backplane->owes_gap && backplane_is_up(backplane))
        tell_of_gap(backplane);
    if (backplane->outbound.held.size > 0 || backplane->outbound.held.failed)
        release_senders(&backplane->outbound);
}

bool outbound_init(struct backplane *backplane, struct event_base *loop)
{
    backplane->outbound.timer = evtimer_new(loop, on_period_over, backplane);
    return backplane->outbound.timer != NULL;
}

void outbound_free(struct backplane *backplane)
{
    if (backplane->outbound.timer == NULL)
        return;
    release_senders(&backplane->outbound);
    event_free(backplane->outbound.timer);
}
