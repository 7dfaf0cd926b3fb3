/*
 * mail.c - waiting for a message: a coroutine's subscriptions, each with its inbox.
 *
 * The handler only files a copy and wakes the coroutine, which runs later, in its turn.
 */
#include "scheduler.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_INBOXES = 16,
    INBOX_SIZE = 64,
};

struct inbox {
    crier_co *co;
    crier_message *ring[INBOX_SIZE];
    size_t first;
    size_t count;
    char pattern[];
};

struct mail {
    struct inbox *inboxes[MAX_INBOXES];
    size_t count;
    struct inbox *awaited; /* By the latest wait, which may have timed out since. */
    crier_message *current;
    uint64_t dropped;
};

static crier_message *take_oldest(struct inbox *inbox)
{
    crier_message *message = inbox->ring[inbox->first];
    inbox->first = (inbox->first + 1) % INBOX_SIZE;
    inbox->count--;
    return message;
}

static bool is_waiting_at(const crier_co *co, const struct inbox *inbox)
{
    return co->mail->awaited == inbox && co->queue == NULL && co->result == CRIER_ETIMEDOUT;
}

static void on_message(crier *client, const crier_message *message, void *owner)
{
    (void)client;
    struct inbox *inbox = owner;
    crier_co *co = inbox->co;
    crier_message *copy = inbox->count < INBOX_SIZE ? crier_message_copy(message) : NULL;
    if (copy == NULL) {
        co->mail->dropped++;
    } else if (is_waiting_at(co, inbox)) {
        co->mail->current = copy;
        crier_co_wake(co, 0);
    } else {
        inbox->ring[(inbox->first + inbox->count++) % INBOX_SIZE] = copy;
    }
}

static int open_inbox(struct inbox **out, crier_co *co, const char *pattern)
{
    struct mail *mail = co->mail;
    for (size_t i = 0; i < mail->count; i++) {
        *out = mail->inboxes[i];
        if (strcmp((*out)->pattern, pattern) == 0)
            return 0;
    }
    if (mail->count == MAX_INBOXES)
        return CRIER_EFULL;

    size_t size = strlen(pattern) + 1;
    struct inbox *inbox = calloc(1, sizeof(*inbox) + size);
    if (inbox == NULL)
        return CRIER_ENOMEM;
    inbox->co = co;
    memcpy(inbox->pattern, pattern, size);
    crier_handle handle = crier_subscribe(co->scheduler->client, pattern, on_message, inbox, 0);
    if (handle < 0) {
        free(inbox);
        return (int)handle;
    }
    *out = mail->inboxes[mail->count++] = inbox;
    return 0;
}

static int begin_wait(crier_co *co, const char *pattern)
{
    if (co->mail == NULL && (co->mail = calloc(1, sizeof(*co->mail))) == NULL)
        return CRIER_ENOMEM;
    int rc = co->scheduler->client != NULL && pattern != NULL
                 ? open_inbox(&co->mail->awaited, co, pattern)
                 : CRIER_EINVAL;
    crier_message_free(co->mail->current); /* Only now: the pattern may be its topic. */
    co->mail->current = NULL;
    return rc;
}

bool crier_co_await_message(crier_co *co, const char *pattern, double timeout)
{
    if (!crier_co_may_wait(co))
        return true;
    co->result = begin_wait(co, pattern);
    if (co->result < 0)
        return true;
    if (co->mail->awaited->count > 0) {
        co->mail->current = take_oldest(co->mail->awaited);
        return false;
    }
    co->result = CRIER_ETIMEDOUT; /* Unless a message comes first. No other wait sets this. */
    crier_co_suspend(co, NULL, timeout);
    return true;
}

const crier_message *crier_co_message(const crier_co *co)
{
    return co->mail != NULL ? co->mail->current : NULL;
}

uint64_t crier_co_dropped(const crier_co *co)
{
    return co->mail != NULL ? co->mail->dropped : 0;
}

void crier_mail_unsubscribe(crier_co *co)
{
    if (co->mail == NULL || co->scheduler->client == NULL)
        return;
    for (size_t i = 0; i < co->mail->count; i++)
        crier_unsubscribe_owner(co->scheduler->client, co->mail->inboxes[i]);
}

void crier_mail_free(struct mail *mail)
{
    if (mail == NULL)
        return;
    for (size_t i = 0; i < mail->count; i++) {
        while (mail->inboxes[i]->count > 0)
            crier_message_free(take_oldest(mail->inboxes[i]));
        free(mail->inboxes[i]);
    }
    crier_message_free(mail->current);
    free(mail);
}
