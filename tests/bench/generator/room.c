/*
 * room.c - making messages, and checking deliveries.
 */
#include "tests/bench/generator/room.h"

#include "tests/bench/harness/trial.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    /* A prime: topics are used out of the order in which they were subscribed to. */
    TOPIC_STRIDE = 7919
};

typedef uint64_t chunk __attribute__((vector_size(16)));

struct stamp {
    uint32_t sender, number;
    int64_t due;
};

/* The last bytes of a frame. With the number at both ends, halves of two messages make none. */
struct tail {
    uint32_t number;
    uint32_t fixed;
};

static void make_mould(struct mould *mould, const struct room *room, spell_message *spell,
                       size_t trailer)
{
    uint8_t *payload = allocate(room->payload_size, 1);
    for (size_t i = 0; i < room->topic_count; i++) {
        unsigned number = room->first_topic + (unsigned)(i * TOPIC_STRIDE % room->topic_count);
        struct topic topic = topic_numbered(number, false);
        for (size_t at = 0; at < room->payload_size; at++)
            payload[at] = (uint8_t)((number + at) % 251);
        spell(&mould->frames, &topic, (struct span){payload, room->payload_size});
        if (i == 0)
            mould->size = mould->frames.size;
    }
    free(payload);
    if (mould->frames.failed)
        fail("out of memory");
    mould->count = room->topic_count;
    mould->stamp_at = mould->size - trailer - room->payload_size;
}

void room_prepare(struct room *room, const struct dialect *dialect)
{
    make_mould(&room->publications, room, dialect->publication, dialect->trailer);
    make_mould(&room->deliveries, room, dialect->delivery, dialect->trailer);
    room->senders = allocate(room->sender_count, sizeof(*room->senders));
    for (unsigned i = 0; i < room->sender_count; i++)
        room->senders[i].room = room;
    room->receivers = allocate(room->receiver_count, sizeof(*room->receivers));
    for (unsigned i = 0; i < room->receiver_count; i++) {
        room->receivers[i].room = room;
        room->receivers[i].next = allocate(room->sender_count, sizeof(uint32_t));
    }
}

static const uint8_t *frame_for(const struct mould *mould, uint32_t number)
{
    return mould->frames.data + (mould->count > 1 ? number % mould->count * mould->size : 0);
}

void sender_send(struct crier_buffer *out, struct sender *sender, unsigned count, int64_t due)
{
    const struct mould mould = sender->room->publications;
    uint8_t *frame = crier_buffer_reserve(out, count * mould.size);
    if (frame == NULL)
        fail("out of memory");
    uint32_t index = (uint32_t)(sender - sender->room->senders), number = sender->sent;
    for (unsigned i = 0; i < count; i++, number++, frame += mould.size) {
        memcpy(frame, frame_for(&mould, number), mould.size);
        memcpy(frame + mould.stamp_at, &(struct stamp){index, number, due}, sizeof(struct stamp));
        memcpy(frame + mould.size - sizeof(struct tail), &number, sizeof(number));
    }
    sender->sent = number;
    out->size += count * mould.size;
}

unsigned sender_in_flight(const struct sender *sender)
{
    const struct room *room = sender->room;
    unsigned most = 0;
    for (unsigned i = 0; i < room->receiver_count; i++) {
        unsigned behind = sender->sent - room->receivers[i].next[sender - room->senders];
        if (behind > most && !room->receivers[i].lags)
            most = behind;
    }
    return most;
}

static inline chunk chunk_at(const uint8_t *bytes)
{
    chunk value;
    memcpy(&value, bytes, sizeof(value));
    return value;
}

/* Of a range that is at least a chunk long. Calling memcmp() cost more than the kernel's copy. */
static inline chunk difference(const uint8_t *a, const uint8_t *b, size_t begin, size_t end)
{
    size_t last = end - sizeof(chunk);
    chunk bits = chunk_at(a + last) ^ chunk_at(b + last);
    for (size_t at = begin; at < last; at += sizeof(chunk))
        bits |= chunk_at(a + at) ^ chunk_at(b + at);
    return bits;
}

__attribute__((always_inline)) static inline bool
is_intact(const uint8_t *frame, const struct mould *mould, uint32_t number)
{
    const uint8_t *model = frame_for(mould, number);
    size_t tail_at = mould->size - sizeof(struct tail);
    struct tail tail, model_tail;
    memcpy(&tail, frame + tail_at, sizeof(tail));
    memcpy(&model_tail, model + tail_at, sizeof(tail));
    chunk bits = difference(frame, model, 0, mould->stamp_at) |
                 difference(frame, model, mould->stamp_at + sizeof(struct stamp), tail_at);
    return (bits[0] | bits[1] | (tail.number ^ number) | (tail.fixed ^ model_tail.fixed)) == 0;
}

size_t receiver_take(struct receiver *receiver, struct span in, int64_t time)
{
    const struct room *room = receiver->room;
    const struct mould mould = room->deliveries; /* A copy, which can stay in registers. */
    uint32_t *next = receiver->next;
    size_t taken = 0;
    int64_t due = 0;
    unsigned run = 0;
    for (; in.size - taken >= mould.size; taken += mould.size, run++) {
        struct stamp stamp;
        memcpy(&stamp, in.data + taken + mould.stamp_at, sizeof(stamp));
        if (stamp.sender >= room->sender_count || stamp.number != next[stamp.sender] ||
            !is_intact(in.data + taken, &mould, stamp.number))
            break;
        next[stamp.sender]++;
        if (stamp.due != due && run > 0) {
            room->on_arrival(room->context, receiver, time - due, due, run);
            run = 0;
        }
        due = stamp.due;
    }
    if (run > 0)
        room->on_arrival(room->context, receiver, time - due, due, run);
    return taken;
}

void receiver_reject(const struct receiver *receiver, struct span frame)
{
    if (receiver == NULL)
        fail("a message came to a client that was due none");
    const struct room *room = receiver->room;
    if (frame.size != room->deliveries.size)
        fail("a delivery of %zu bytes came, not %zu", frame.size, room->deliveries.size);
    struct stamp stamp;
    memcpy(&stamp, frame.data + room->deliveries.stamp_at, sizeof(stamp));
    if (stamp.sender >= room->sender_count ||
        !is_intact(frame.data, &room->deliveries, stamp.number))
        fail("a message was altered");
    uint32_t next = receiver->next[stamp.sender];
    fail("%s: message %" PRIu32 " came when %" PRIu32 " was due",
         stamp.number > next ? "lost or out of order" : "repeated", stamp.number, next);
}

/* A gap of the wrong size shows when the next message has the wrong number, or none comes. */
void receiver_skip(struct receiver *receiver, uint64_t count)
{
    const struct room *room = receiver->room;
    if (!receiver->lags || room->sender_count > 1)
        fail("the broker dropped %" PRIu64 " messages", count);
    if (count > room->senders[0].sent - receiver->next[0])
        fail("a gap of %" PRIu64 " is more than was sent", count);
    receiver->next[0] += (uint32_t)count;
    receiver->missed += count;
}
