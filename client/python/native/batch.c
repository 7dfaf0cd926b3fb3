/*
 * batch.c - packing libcrier's events for Python. batch.h gives the format.
 */
#include "batch.h"

enum {
    /* These keep the decoding of one batch well within a frame's budget. */
    MAX_EVENTS = 256,
    ENOUGH_BYTES = 64 << 10,
    ELEMENTS_PER_EVENT = 3,
};

static int append_bytes(void *context, const char *bytes, size_t size)
{
    struct batch *batch = context;
    batch->is_out_of_memory |= msgpack_sbuffer_write(&batch->buffer, bytes, size) != 0;
    return 0;
}

static void pack_text(msgpack_packer *packer, const char *text)
{
    msgpack_pack_str_with_body(packer, text, strlen(text));
}

static void begin_details(msgpack_packer *packer, const char *kind, size_t field_count)
{
    msgpack_pack_array(packer, 1 + field_count);
    pack_text(packer, kind);
}

static void pack_details(msgpack_packer *packer, const crier_event *event)
{
    switch (event->kind) {
    case CRIER_EVENT_MESSAGE:
        msgpack_pack_nil(packer);
        break;
    case CRIER_EVENT_STATUS:
        begin_details(packer, "status", 6);
        msgpack_pack_unsigned_int(packer, event->status->kind);
        msgpack_pack_int(packer, event->status->error);
        msgpack_pack_int64(packer, event->status->count);
        pack_text(packer, event->status->text);
        pack_text(packer, event->status->server);
        pack_text(packer, event->status->topic);
        break;
    case CRIER_EVENT_REPLY:
        begin_details(packer, "reply", 2);
        msgpack_pack_int(packer, event->result);
        pack_text(packer, event->failure_text);
        break;
    case CRIER_EVENT_CALL:
        begin_details(packer, "call", 1);
        msgpack_pack_int64(packer, event->call);
        break;
    case CRIER_EVENT_WATCH:
        begin_details(packer, "watch", 1);
        msgpack_pack_unsigned_int(packer, event->change);
        break;
    case CRIER_EVENT_UPDATE:
        begin_details(packer, "update", 0);
        break;
    }
}

static void pack_message(msgpack_packer *packer, const crier_event *event)
{
    static const char *const origins[] = {
        [CRIER_FROM_DISPATCH] = "live", [CRIER_FROM_SELF] = "local", [CRIER_FROM_PULL] = "pull",
        [CRIER_FROM_REPLAY] = "replay", [CRIER_FROM_CALL] = "call",  [CRIER_FROM_REPLY] = "reply",
        [CRIER_FROM_WATCH] = "watch",
    };
    if (event->message == NULL) {
        msgpack_pack_nil(packer);
        return;
    }
    crier_origin origin = crier_message_origin(event->message);
    bool is_plain = origin == CRIER_FROM_DISPATCH && event->sender[0] == '\0';
    msgpack_pack_array(packer, is_plain ? 2 : 7);
    msgpack_pack_str_with_body(packer, event->topic, event->topic_size);
    append_bytes(packer->data, event->packed, event->packed_size);
    if (is_plain)
        return;
    pack_text(packer, origins[origin]);
    pack_text(packer, event->sender);
    msgpack_pack_uint64(packer, event->version);
    msgpack_pack_double(packer, crier_message_time(event->message));
    msgpack_pack_double(packer, crier_message_ttl(event->message));
}

int batch_take(struct batch *batch, crier *client)
{
    msgpack_packer packer;
    msgpack_packer_init(&packer, batch, append_bytes);
    msgpack_sbuffer_clear(&batch->buffer);
    batch->draft = NULL;
    /* This count takes two bytes, big-endian, which get the true count afterwards. */
    msgpack_pack_array(&packer, UINT16_MAX);

    int count = 0;
    const crier_event *event;
    while (count < MAX_EVENTS && batch->buffer.size < ENOUGH_BYTES && batch->draft == NULL &&
           crier_next_event(&event, client) > 0) {
        msgpack_pack_uint64(&packer, (uintptr_t)event->owner);
        pack_details(&packer, event);
        pack_message(&packer, event);
        batch->draft = event->draft;
        count++;
    }
    if (batch->is_out_of_memory) {
        batch->is_out_of_memory = false;
        return CRIER_ENOMEM;
    }
    batch->buffer.data[1] = (char)(count * ELEMENTS_PER_EVENT >> 8);
    batch->buffer.data[2] = (char)(count * ELEMENTS_PER_EVENT);
    batch->data = batch->buffer.data;
    batch->size = batch->buffer.size;
    return count;
}

void batch_free(struct batch *batch)
{
    msgpack_sbuffer_destroy(&batch->buffer);
}

int dispatch_packed(crier *client, const char *topic, const char *args, size_t size)
{
    crier_value value = crier_packed_args(args, size);
    return crier_dispatch(client, topic, &value, 1);
}
