/*
 * backend.h - where the cache lives, and who else hears of messages.
 *
 * The local back end is this process's memory, with or without a disk. A back plane takes its
 * place. Requests arrive checked and permitted, and their spans last for the call only. Each gets
 * one reply: at once, or later through a kept ticket (reply.h).
 */
#ifndef CRIER_BROKER_BACKEND_H
#define CRIER_BROKER_BACKEND_H

#include "broker/core/reply.h"

struct page;
struct run;

struct store_request {
    struct span topic, args;
    uint64_t ttl_ms; /* 0: never. */
    bool announce;
};

struct pull_request {
    struct span topic;
    bool keep, quiet;
};

struct subscribe_request {
    struct span pattern;
    bool replay;
    bool was_subscribed, was_latest; /* What a refusal goes back to. */
};

struct backend {
    void (*store)(struct ticket ticket, const struct store_request *request);
    void (*pull)(struct ticket ticket, const struct pull_request *request);

    /* The subscription is in the router already. Answer through subscribe.h. */
    void (*subscribe)(struct ticket ticket, const struct subscribe_request *request);

    /* INSPECT "cache". Answer through page.h; the back end may keep the page for that. */
    void (*list)(struct page *page);

    /* The rest may be NULL. None may end a session. */

    /* INSPECT "topics", where the cache is not this broker's. See list_topics_between(). */
    void (*list_topics)(struct page *page);

    /* This session replaced another. Read no more from it until that one's will is carried out. */
    void (*await_will)(struct ticket ticket);

    /* A client of this broker, or a will, dispatched these. They are not yet delivered here. */
    void (*forward)(struct ticket from, const struct run *run);

    /* Once for each subscription that comes (false: memory is short) and goes. */
    bool (*want)(struct broker *broker, struct span pattern);
    void (*unwant)(struct broker *broker, struct span pattern);
};

#endif
