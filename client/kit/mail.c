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
    struct task *task;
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

static bool is_waiting_at(const struct task *task, const struct inbox *inbox)
{
    return task->mail->awaited == inbox && task->slot == NO_SLOT && task->result == CRIER_ETIMEDOUT;
}

static void on_message(crier *client, const crier_message *message, void *owner)
{
    (void)client;
    struct inbox *inbox = owner;
    struct task *task = inbox->task;
    crier_message *copy = inbox->count < INBOX_SIZE ? crier_message_copy(message) : NULL;
    if (copy == NULL) {
        task->mail->dropped++;
    } else if (is_waiting_at(task, inbox)) {
        task->mail->current = copy;
        crier_task_wake(task, 0);
    } else {
        inbox->ring[(inbox->first + inbox->count++) % INBOX_SIZE] = copy;
    }
}

static int open_inbox(struct inbox **out, struct task *task, const char *pattern)
{
    struct mail *mail = task->mail;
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
    inbox->task = task;
    memcpy(inbox->pattern, pattern, size);
    crier_handle handle = crier_subscribe(task->scheduler->client, pattern, on_message, inbox, 0);
    if (handle < 0) {
        free(inbox);
        return (int)handle;
    }
    *out = mail->inboxes[mail->count++] = inbox;
    return 0;
}

static int begin_wait(struct task *task, const char *pattern)
{
    if (task->mail == NULL && (task->mail = calloc(1, sizeof(*task->mail))) == NULL)
        return CRIER_ENOMEM;
    int rc = task->scheduler->client != NULL && pattern != NULL
                 ? open_inbox(&task->mail->awaited, task, pattern)
                 : CRIER_EINVAL;
    crier_message_free(task->mail->current); /* Only now: the pattern may be its topic. */
    task->mail->current = NULL;
    return rc;
}

bool crier_co_await_message(crier_co *co, const char *pattern, double timeout)
{
    struct task *task = crier_co_waiter(co);
    if (task == NULL || (task->result = begin_wait(task, pattern)) < 0)
        return true;
    if (task->mail->awaited->count > 0) {
        task->mail->current = take_oldest(task->mail->awaited);
        return false;
    }
    task->result = CRIER_ETIMEDOUT; /* Unless a message comes first. No other wait sets this. */
    crier_task_suspend(task, NULL, timeout);
    return true;
}

const crier_message *crier_co_message(const crier_co *co)
{
    return co->task != NULL && co->task->mail != NULL ? co->task->mail->current : NULL;
}

uint64_t crier_co_dropped(const crier_co *co)
{
    return co->task != NULL && co->task->mail != NULL ? co->task->mail->dropped : 0;
}

void crier_mail_unsubscribe(struct task *task)
{
    if (task->mail == NULL || task->scheduler->client == NULL)
        return;
    for (size_t i = 0; i < task->mail->count; i++)
        crier_unsubscribe_owner(task->scheduler->client, task->mail->inboxes[i]);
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
