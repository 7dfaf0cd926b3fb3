/*
 * message.c - a received message, and copies of it.
 */
#include "client/lib/handlers/message.h"

#include <stdlib.h>

const char *crier_message_topic(const crier_message *message)
{
    return message->topic;
}

crier_origin crier_message_origin(const crier_message *message)
{
    return message->origin;
}

double crier_message_ttl(const crier_message *message)
{
    return message->ttl;
}

const char *crier_message_sender(const crier_message *message)
{
    return message->sender != NULL ? message->sender : "";
}

uint64_t crier_message_version(const crier_message *message)
{
    return message->version;
}

double crier_message_time(const crier_message *message)
{
    return (double)message->time_ms / 1000;
}

const void *crier_message_packed(size_t *size, const crier_message *message)
{
    *size = message->args.size;
    return message->args.data;
}

crier_message *crier_message_copy(const crier_message *message)
{
    return crier_message_clone(message);
}

void crier_message_free(crier_message *copy)
{
    free(copy);
}
