/*
 * session.h - one client, for as long as the broker knows it: across connections, if it resumes.
 *
 * Every connection begins with a session of its own, so that there is always a stream to answer
 * on. A session that has ended stays allocated until its last frames are written and no ticket
 * names it. Keep this struct small: there is one for every idle player.
 */
#ifndef CRIER_BROKER_SESSION_H
#define CRIER_BROKER_SESSION_H

#include "broker/core/fault.h"
#include "broker/core/index.h"
#include "broker/core/log.h"
#include "broker/core/timers.h"
#include "proto/frame.h"
#include "proto/stream.h"

struct broker;

enum session_state {
    SESSION_GREETING, /* No HELLO yet. */
    SESSION_LIVE,
    SESSION_ENDED,
};

/* An IP address and port in 18 bytes; IPv4 is mapped into IPv6. Port 0: a Unix socket. */
struct peer_address {
    uint8_t ip[16];
    uint16_t port;
};

struct session {
    /* What a delivery touches comes first. */
    struct crier_stream stream;
    struct link *link;     /* NULL while it lingers. */
    struct latest *latest; /* Its waiting `latest` messages, or NULL. */
    uint64_t gap;          /* Messages dropped since the last GAP. */

    uint64_t dropped;
    struct hold *hold; /* The senders that it holds, or NULL. */
    struct index subscriptions;
    const struct user *user;
    struct profile *profile; /* NULL if it gave no name, key or will. */
    struct index_node by_number;
    uint8_t number[8]; /* Big-endian, to sort by. */
    uint8_t id[CRIER_SESSION_ID_SIZE];

    struct timer timer; /* The end of its lingering; or no later than any deadline of its link. */
    uint32_t linger_ms, idle_ms;
    uint32_t subscription_count;
    uint32_t tickets;  /* Requests that the back end has yet to answer. */
    uint32_t found_at; /* The router's scratch. */
    struct peer_address address;
    uint8_t gather_ms;
    unsigned state : 2; /* enum session_state */
    bool echo : 1;
    bool wants_hold : 1;
    bool hold_spent : 1;  /* It held senders in vain, and has not caught up since. */
    bool unknown_gap : 1; /* A GAP of nil is due. */
    bool waiting : 1;     /* It is not read until its tickets are back. */
    bool doomed : 1;      /* It ends at its next timer. */
};

static inline bool session_is_resumable(const struct session *session)
{
    return session->linger_ms > 0;
}

uint64_t session_number(const struct session *session);

enum {
    ADDRESS_TEXT_SIZE = 56
};
const char *session_address(char out[ADDRESS_TEXT_SIZE], const struct session *session);

/* Log a line that begins with who the client is. */
__attribute__((format(printf, 4, 5))) void session_log(const struct broker *broker,
                                                       const struct session *session,
                                                       enum log_level level, const char *format,
                                                       ...);

/* A session that awaits its HELLO, or NULL if memory is short. */
struct session *session_new(struct broker *broker);

/* Have session_on_timer() look at the session no later than `due`. */
void session_wake_at(struct broker *broker, struct session *session, instant due);
void session_on_timer(struct broker *broker, struct session *session);

/* Its link is gone: it lingers if it can, and otherwise ends. */
void session_on_disconnect(struct broker *broker, struct session *session, const char *reason);

void session_forget_will(struct session *session);

/*
 * End it and send its will; its link closes once what is queued is written. Frees a session that
 * has no link. These change the router, so never call them while walking a topic's receivers.
 */
void session_end(struct broker *broker, struct session *session, const char *reason);
void session_fail(struct broker *broker, struct session *session, uint32_t id, enum fault fault,
                  const char *cause);

/* Memory ran out: end it when the broker next settles. Safe anywhere. */
void session_doom(struct broker *broker, struct session *session);

/* Free the session if it has ended and nothing refers to it. */
void session_collect(struct broker *broker, struct session *session);

#endif
