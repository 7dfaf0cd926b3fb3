/*
 * load.c - the senders and receivers of crier bench.
 *
 * The senders stay within a window of the slowest receiver. So no backlog fills, nothing depends on
 * the broker's holds, and what is measured is delivery, not the growth of a queue.
 */
#include "client/cli/load.h"

#include "client/cli/bus.h"
#include "client/cli/say.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    SENDER_BITS = 10,      /* The low bits of a stamp. */
    VARIANTS = 64,         /* A message's bytes begin at its number, modulo this, in `noise`. */
    FRAME_OVERHEAD = 48,   /* Roughly: the topic, the stamp and their framing. */
    WINDOW_EACH = 1 << 20, /* Bytes on their way to one receiver... */
    WINDOW_ALL = 32 << 20, /* ...and to all of them. */
    BATCHES_IN_WINDOW = 4, /* So that the broker works on one while we make another. */
    SLEEP_MS = 100,
    SILENCE_LIMIT = 10, /* Seconds. */
};

_Static_assert(LOAD_MAX_CLIENTS <= 1 << SENDER_BITS, "a stamp has room for every sender");

struct member {
    struct bus bus;
    struct load *load;
    uint64_t count;     /* Messages sent, or received. */
    uint64_t *expected; /* A receiver's: the next number from each sender. */
};

struct load {
    struct load_desc desc;
    struct member *members; /* The senders, then the receivers. */
    struct pollfd *fds;     /* One for each. */
    size_t opened;
    unsigned char *noise;
    uint64_t window; /* In messages. */
    size_t turn;     /* The next sender. */
    uint64_t sent;
    uint64_t arrived; /* At the slowest receiver. */
    double moved_at;  /* When that last rose, or had no need to. */
    bool failed;
};

static void fail(struct load *load, const char *reason)
{
    if (!load->failed)
        say("%s, so this run has no speed", reason);
    load->failed = true;
}

static void on_gap(int64_t count, void *owner)
{
    (void)count;
    fail(owner, "a receiver was told of a gap");
}

static void on_message(crier *client, const crier_message *message, void *owner)
{
    (void)client;
    struct member *receiver = owner;
    struct load *load = receiver->load;
    uint64_t stamp = 0;
    crier_value bytes;
    bool is_typed = crier_arg_uint(&stamp, message, 0) == 0 && crier_arg(&bytes, message, 1) == 0 &&
                    bytes.type == CRIER_TYPE_BYTES && bytes.size == load->desc.size;
    uint64_t sender = stamp % (1 << SENDER_BITS), number = stamp >> SENDER_BITS;
    if (!is_typed || sender >= load->desc.senders ||
        memcmp(bytes.as.data, load->noise + number % VARIANTS, bytes.size) != 0)
        fail(load, "a message arrived that is not what was sent");
    else if (number != receiver->expected[sender]++)
        fail(load, "a message is missing, repeated or out of order");
    receiver->count++;
}

static bool join(struct load *load)
{
    bool is_receiver = load->opened >= load->desc.senders;
    struct member *member = &load->members[load->opened++];
    member->load = load;
    member->bus = (struct bus){
        .name = "crier bench",
        .patience = load->desc.no_resume ? 0 : SENDER_PATIENCE,
        .holds = true,
        .on_gap = is_receiver ? on_gap : NULL,
        .owner = load,
    };
    if (!bus_open(&member->bus))
        return false;
    load->fds[load->opened - 1] = (struct pollfd){crier_fd(member->bus.client), POLLIN, 0};
    if (!is_receiver)
        return true;
    member->expected = must(calloc(load->desc.senders, sizeof(*member->expected)));
    crier_handle handle =
        crier_subscribe(member->bus.client, load->desc.topic, on_message, member, 0);
    return bus_check(&member->bus, handle, "subscribe to", load->desc.topic) &&
           bus_sync(&member->bus);
}

static void note_arrivals(struct load *load)
{
    uint64_t arrived = load->sent;
    for (size_t i = load->desc.senders; i < load->opened; i++)
        arrived = MIN(arrived, load->members[i].count);
    if (arrived > load->arrived || arrived == load->sent)
        load->moved_at = now();
    else if (now() - load->moved_at > SILENCE_LIMIT)
        fail(load, "the messages have stopped arriving");
    load->arrived = arrived;
}

static bool poll_all(struct load *load, bool may_sleep)
{
    for (size_t i = 0; i < load->opened && may_sleep; i++)
        may_sleep = crier_timeout(load->members[i].bus.client) != 0;
    poll(load->fds, load->opened, may_sleep ? SLEEP_MS : 0);
    for (size_t i = 0; i < load->opened && !load->failed; i++) {
        struct bus *bus = &load->members[i].bus;
        if ((load->fds[i].revents != 0 || crier_timeout(bus->client) == 0) && !bus_poll(bus))
            load->failed = true;
    }
    note_arrivals(load);
    return !load->failed;
}

struct load *load_open(const struct load_desc *desc)
{
    size_t count = desc->senders + desc->receivers;
    uint64_t window_bytes = MIN(WINDOW_EACH, WINDOW_ALL / desc->receivers);
    struct load *load = must(malloc(sizeof(*load)));
    *load = (struct load){
        .desc = *desc,
        .members = must(calloc(count, sizeof(*load->members))),
        .fds = must(calloc(count, sizeof(*load->fds))),
        .noise = must(malloc(desc->size + VARIANTS)),
        .window = MAX(window_bytes / (desc->size + FRAME_OVERHEAD), BATCHES_IN_WINDOW),
    };
    for (size_t i = 0; i < desc->size + VARIANTS; i++)
        load->noise[i] = (unsigned char)random();

    while (load->opened < count) {
        /* Those who joined earlier are polled, or the broker would take them for dead. */
        if (!join(load) || !poll_all(load, false)) {
            load_close(load);
            return NULL;
        }
        if (progress_is_due())
            progress_show("connecting: %zu of %zu", load->opened, count);
    }
    return load;
}

void load_close(struct load *load)
{
    load->failed = true; /* Whatever still arrives is not judged. */
    for (size_t i = 0; i < load->opened; i++) {
        bus_close(&load->members[i].bus, EXIT_DONE);
        free(load->members[i].expected);
    }
    free(load->members);
    free(load->fds);
    free(load->noise);
    free(load);
}

static bool send_from_next(struct load *load, uint64_t count)
{
    struct member *sender = &load->members[load->turn];
    int result = 0;
    for (uint64_t i = 0; i < count && result == 0; i++) {
        uint64_t number = sender->count + i;
        crier_value bytes = crier_bytes(load->noise + number % VARIANTS, load->desc.size);
        result = crier_dispatch(sender->bus.client, load->desc.topic,
                                CRIER_ARGS(number << SENDER_BITS | load->turn, bytes));
        if (result == CRIER_EFULL) /* Acknowledgements are late; the next poll may bring them. */
            count = i;
    }
    sender->count += count;
    load->sent += count;
    load->turn = (load->turn + 1) % load->desc.senders;
    crier_flush(sender->bus.client);
    if (result != CRIER_EFULL && !bus_check(&sender->bus, result, "send to", load->desc.topic))
        load->failed = true;
    return !load->failed;
}

bool load_send_one(struct load *load)
{
    return send_from_next(load, 1);
}

bool load_flood(struct load *load)
{
    uint64_t batch = load->window / BATCHES_IN_WINDOW;
    bool has_room = load->sent - load->arrived + batch <= load->window;
    if (has_room && !send_from_next(load, batch))
        return false;
    return poll_all(load, !has_room);
}

bool load_drain(struct load *load)
{
    while (load->arrived < load->sent) {
        if (!poll_all(load, true))
            return false;
    }
    return true;
}

uint64_t load_sent(const struct load *load)
{
    return load->sent;
}
