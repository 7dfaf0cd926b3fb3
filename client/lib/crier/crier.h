/*
 * crier.h - the client library of the crier message broker. See crier(3).
 *
 * The library is made for a frame loop: only the calls that take a timeout block. Callbacks run
 * inside crier_poll(), crier_wait(), crier_sync() and crier_close(), and nowhere else. A client
 * belongs to one thread at a time. The library starts a thread only to look a host name up.
 * Times are seconds. A call returns 0 or more for success and a negative CRIER_E code for failure,
 * and copies whatever it needs of its arguments. To receive without callbacks, see "Events" below.
 *
 * crierd 0.1.0 has no calls, watches, versions, history, owned entries, senders, changed wills,
 * renewed tokens or kicks. While the client is connected to such a broker, a call that needs one of
 * them returns CRIER_EOLDBROKER. A request that was accepted earlier fails with that code instead.
 */
#ifndef CRIER_CRIER_H
#define CRIER_CRIER_H

#include <crier/value.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct crier crier;
typedef struct crier_message crier_message;

/* A handle names a handler, service or watch. It is positive and never used twice. */
typedef int64_t crier_handle;

#define CRIER_DEFAULT_SERVER "127.0.0.1:7477"
#define CRIER_FOREVER (-1.0) /* As a timeout or budget, this means no limit. */

enum crier_result {
    CRIER_OK = 0,
    CRIER_LOCAL_ONLY = 1, /* Delivered locally only: queue full, or client replaced. */
    CRIER_MORE = 2,       /* More pages of the listing follow. */
    CRIER_TRUNCATED = 3,  /* The text was cut to fit. */
    CRIER_UNCHANGED = 4,  /* The update chose to store nothing. */

    CRIER_ENOMEM = -1,
    CRIER_EINVAL = -2,        /* A NULL, an unknown flag or an option out of range. */
    CRIER_EADDRESS = -3,      /* Not HOST:PORT, [V6]:PORT, unix:PATH, tls://... or memory:. */
    CRIER_ETOPIC = -4,        /* A topic or pattern breaks the rules. */
    CRIER_ENAME = -5,         /* A name or key is too long, or is not plain UTF-8 text. */
    CRIER_EFULL = -6,         /* A queue here, or a table of the broker, is at its limit. */
    CRIER_ETOOLARGE = -7,     /* A message is too long or too deep, or a replay does not fit. */
    CRIER_ETYPE = -8,         /* The arg has another type. */
    CRIER_ERANGE = -9,        /* There is no such arg, or its value does not fit. */
    CRIER_ENOTFOUND = -10,    /* Nothing is cached there. */
    CRIER_ETIMEDOUT = -11,    /* The timeout ran out. */
    CRIER_EDENIED = -12,      /* A bad token, or a topic that this user may not use. */
    CRIER_EUNAVAILABLE = -13, /* The broker's disk or back plane failed. */
    CRIER_EREPLACED = -14,    /* A newer session has this client's key, so it stays away. */
    CRIER_EINDOUBT = -15,     /* The session ended; the request may have been carried out. */
    CRIER_ECONNECT = -16,     /* No broker was reached, or the connection was lost. */
    CRIER_ETLS = -17,         /* The handshake failed, or the CA file cannot be read. */
    CRIER_EPROTOCOL = -18,    /* The peer does not speak the protocol. */
    CRIER_EREFUSED = -19,     /* Any other refusal by the broker. */
    CRIER_EBUSY = -20,        /* Polling or waiting from inside a callback. */
    CRIER_ECLOSED = -21,      /* The client is closing. After a poll or wait it is freed. */
    CRIER_ESYSTEM = -22,      /* The process or the system is out of descriptors. */
    CRIER_EOLDBROKER = -23,   /* The broker is too old for this request. */
    CRIER_ECONFLICT = -24,    /* The entry does not have the expected version. */
    CRIER_EFAILED = -25,      /* The worker failed the call. See crier_failure_text(). */
    CRIER_ENOWORKER = -26,    /* Nobody serves the topic. */
    CRIER_EWORKERLOST = -27,  /* The worker's session ended before it answered. */
    CRIER_EANSWERED = -28,    /* The call has been answered already. */
    CRIER_ELATE = -29,        /* The call timed out, or came in a session that has ended. */
    CRIER_EEXPIRED = -30,     /* The token has expired. The client waits for crier_set_token(). */
    CRIER_EKICKED = -31,      /* The user was kicked or is banned, so the client stays away. */
    CRIER_EPENDING = -32,     /* crier_sync() cannot go on until the program takes its events. */
    CRIER_ENOTLINKED = -33,   /* The address is memory:, and the program lacks libcrier-memory. */
    CRIER_ESLOWLOOKUP = -34,  /* As a status's `cause`: no name server has answered yet. */
};

/* Returns a fixed sentence for a result, and never NULL. */
CRIER_API const char *crier_strerror(int result);

/* Returns the version of the library that is running, such as "0.1.0". */
CRIER_API const char *crier_version(void);

/* ---- Status ---- */

/* Later versions may add kinds: ignore those that you do not know. */
typedef enum crier_status_kind {
    CRIER_CONNECTED = 1,  /* A new session began. */
    CRIER_STALLED,        /* The broker is silent, or is not reading this client. */
    CRIER_DISCONNECTED,   /* A connection was lost, or could not be made. Sends are queued. */
    CRIER_RESUMED,        /* After a stall or a loss, the session goes on with nothing missing. */
    CRIER_GAP,            /* `count` messages for this client are missing (-1 if unknown). */
    CRIER_IN_DOUBT,       /* `count` requests may or may not have been carried out. */
    CRIER_ERROR,          /* Something was refused: `error` and `text` say what and why. */
    CRIER_TOKEN_EXPIRING, /* The token expires in `count` seconds: call crier_set_token(). */
} crier_status_kind;

/* A status is valid during the callback only. No string is NULL. Later versions may add members. */
typedef struct crier_status {
    crier_status_kind kind;
    int error; /* A CRIER_E code, or 0. */
    int64_t count;
    const char *text;   /* A sentence for a person, with no control character. */
    const char *server; /* The address in use, as it was given. */
    const char *topic;  /* The topic or pattern of an error; "" if none is known. */
    int cause;          /* A code that says more than `error` does, or 0. */
} crier_status;

typedef void crier_status_fn(crier *client, const crier_status *status, void *owner);

/* ---- Opening and closing ---- */

/* How a client's own messages reach its own handlers. */
typedef enum crier_echo {
    CRIER_ECHO_BROKER, /* Through the broker, in the order that everyone sees. */
    CRIER_ECHO_LOCAL,  /* First thing in the next poll, with or without a broker. */
    CRIER_ECHO_NONE,
} crier_echo;

/* Zero means the default in every member but `size`. Later versions add members at the end. */
typedef struct crier_options {
    size_t size;         /* sizeof(crier_options) */
    const char *name;    /* Shown by `crier clients`. At most 128 bytes. */
    const char *key;     /* An identity: a new session with the same key ends the old one. */
    const char *token;   /* The credential, where the broker asks for one. */
    const char *ca_file; /* For tls://, the authorities to trust instead of the system's. */
    crier_status_fn *on_status;
    void *status_owner;
    crier_echo echo;
    int observer;   /* If not 0, the client takes a gap rather than slow a sender down. */
    double linger;  /* How long the session outlives a connection (30). If negative, not at all. */
    double timeout; /* How long a silent broker is waited for (4). */
    double gather;  /* How long the broker may gather messages into one write (0, at most 0.1). */
    size_t max_queue; /* The limit on bytes waiting to be sent or acknowledged (16 MiB). */
    size_t max_local; /* The limit on bytes waiting for local delivery (1 MiB). */
    size_t
        max_events; /* With this many bytes of events waiting, the client stops reading (1 MiB). */
    int events;     /* If not 0, a NULL callback stands for an event. See crier_next_event(). */
    int no_pacing;  /* If not 0, the broker is never asked to write just once a frame. */
} crier_options;

/*
 * Make a client for `servers`: comma-separated addresses, or NULL for CRIER_DEFAULT_SERVER.
 * `options` may be NULL. Connecting begins with the first poll and goes on for as long as it takes,
 * and the client can be used meanwhile. For tls:// this call reads the trusted authorities, which
 * takes longer than a frame. *out is set on success only.
 */
CRIER_API int crier_open(crier **out, const char *servers, const crier_options *options);

/* Each returns NULL if crier_open() would accept the argument, or else the reason. */
CRIER_API const char *crier_servers_problem(const char *servers);
CRIER_API const char *crier_ca_file_problem(const char *path);

/*
 * Have the broker send this message if the session ends without crier_close(). With CRIER_STORE
 * among the flags it is cached for `ttl` instead, and sent too with CRIER_ANNOUNCE. A session
 * keeps the will that it began with, so call this before the first poll, or use the next call.
 */
CRIER_API int crier_set_will(crier *client, const char *topic, const crier_value *args,
                             size_t count, double ttl, unsigned flags);

/* Replace or remove the will of the current session, and of every later one. */
CRIER_API int crier_change_will(crier *client, const char *topic, const crier_value *args,
                                size_t count, double ttl, unsigned flags);
CRIER_API int crier_remove_will(crier *client);

/* Change the will to one that is cached as crier_append() does it. CRIER_STORE is implied. */
CRIER_API int crier_change_will_history(crier *client, const char *topic, const crier_value *args,
                                        size_t count, unsigned history, double ttl, unsigned flags);

/*
 * Replace the token with another of the same user, of at most 8 KiB, without reconnecting. Later
 * requests have the new token's rights, and later connections present it. If the current session
 * refuses it, the status callback and crier_sync() say so, and the earlier token stays in use.
 *
 * A JSON Web Token brings CRIER_TOKEN_EXPIRING a minute before it expires, or halfway if it has
 * less than two minutes left. Once a broker has found the token expired, the client is disconnected
 * with CRIER_EEXPIRED, queues what is sent, and does not connect again until this is called.
 */
CRIER_API int crier_set_token(crier *client, const char *token);

/*
 * Send what is queued, say goodbye and free the client, blocking for `timeout` at most. Returns
 * how many messages since the last crier_sync() the broker is not known to have: 0 when all
 * arrived. Accepts NULL. Callbacks still run, so close before freeing their owners.
 *
 * From a callback it gives open calls and updates their outcome, and returns 0. No handler runs
 * again, and the call that ran the callback finishes the closing, reports any loss to the status
 * callback and returns CRIER_ECLOSED.
 *
 * In a forked child that has neither sent nor polled, it only frees the child's copy: nothing is
 * sent, no callback runs, and the parent's session goes on.
 */
CRIER_API int crier_close(crier *client, double timeout);

/* ---- Driving the client ---- */

/*
 * Do the work that is ready, for about `budget` at most: connect, read, run callbacks, write.
 * Never blocks. Returns the number of callbacks run and events queued. If polls come at a steady
 * rate, the broker is asked to write once a frame, just before each: see "Pacing" in crier(3).
 */
CRIER_API int crier_poll(crier *client, double budget);

/*
 * Poll until a callback has run or an event waits. Returns their number, 0 if a signal came, or
 * CRIER_ETIMEDOUT.
 */
CRIER_API int crier_wait(crier *client, double timeout);

/*
 * Poll until the broker has carried out every earlier request, and the messages due by then are
 * handled. Returns 0, CRIER_ETIMEDOUT, or the code of the first request that has failed or come
 * into doubt since the last crier_sync(). After a timeout or CRIER_EPENDING, the next call
 * continues. It waits for updates and for the snapshots of watches, but not for answers to calls.
 */
CRIER_API int crier_sync(crier *client, double timeout);

/* Write what is queued now, not at the next poll. Never blocks and runs no callback. */
CRIER_API int crier_flush(crier *client);

/*
 * For a loop of your own: poll when crier_fd() is readable or crier_timeout() has passed. Asking
 * for the descriptor turns pacing off. On Windows it is the HANDLE of an event, to wait for.
 */
CRIER_API int crier_fd(const crier *client); /* It is the same for the client's whole life. */
CRIER_API double crier_timeout(const crier *client);

CRIER_API bool crier_is_connected(const crier *client);

/* Returns the size of the largest frame that the session may send, or 0 before the first. */
CRIER_API size_t crier_max_send(const crier *client);

/* ---- Receiving ---- */

enum crier_flag {
    CRIER_REPLAY = 1 << 0,   /* subscribe: begin with the cached messages that match. */
    CRIER_LATEST = 1 << 1,   /* subscribe: when behind, a topic's newest message is enough. */
    CRIER_ONCE = 1 << 2,     /* subscribe: remove the handler at its first message. */
    CRIER_ANNOUNCE = 1 << 3, /* cache, will: dispatch it too, in one step. */
    CRIER_STORE = 1 << 4,    /* will: cache it. */
    CRIER_KEEP = 1 << 5,     /* pull: leave it cached. */
    CRIER_QUIET = 1 << 6,    /* pull: send it to no subscriber. */
    CRIER_META = 1 << 7,     /* subscribe, pull: ask for the sender, version and time. */
    CRIER_OWNED = 1 << 8,    /* cache: the entry goes when this client does. */
    CRIER_RETRY = 1 << 9,    /* call: wait for a worker, and try another if one is lost. */
};

/* The message is valid during the call only. A handler may subscribe, unsubscribe, send, close. */
typedef void crier_handler_fn(crier *client, const crier_message *message, void *owner);

/*
 * Call `handler` for each message that matches `pattern`, after the handlers subscribed earlier.
 * It lasts across reconnections. Returns its handle, or a negative code.
 */
CRIER_API crier_handle crier_subscribe(crier *client, const char *pattern,
                                       crier_handler_fn *handler, void *owner, unsigned flags);

/*
 * Subscribe with CRIER_REPLAY and CRIER_META, and begin with the newest `history` messages (1 to
 * 1,000) of each topic, oldest first. As any replay, this one is repeated in a new session.
 */
CRIER_API crier_handle crier_subscribe_history(crier *client, const char *pattern,
                                               crier_handler_fn *handler, void *owner,
                                               unsigned history, unsigned flags);

/*
 * Remove one handler, all on exactly this pattern, or all of this owner (and with them the owner's
 * services, watches, updates and awaited replies). Immediate, and safe to repeat. Returns how many
 * were removed.
 */
CRIER_API int crier_unsubscribe(crier *client, crier_handle handle);
CRIER_API int crier_unsubscribe_pattern(crier *client, const char *pattern);
CRIER_API int crier_unsubscribe_owner(crier *client, const void *owner);

typedef enum crier_origin {
    CRIER_FROM_DISPATCH, /* Live, through the broker. */
    CRIER_FROM_SELF,     /* This client's own, by CRIER_ECHO_LOCAL. */
    CRIER_FROM_PULL,
    CRIER_FROM_REPLAY,
    CRIER_FROM_CALL,  /* The args of a call, at its worker. */
    CRIER_FROM_REPLY, /* The answer to a call, or the result of a store or a kick. */
    CRIER_FROM_WATCH,
} crier_origin;

CRIER_API const char *crier_message_topic(const crier_message *message);
CRIER_API crier_origin crier_message_origin(const crier_message *message);

/* Returns what is left of a replayed message's time to live or of a call's timeout, or else 0. */
CRIER_API double crier_message_ttl(const crier_message *message);

/*
 * The broker stamps these, so no client can forge them. Calls and a watch's entries always have
 * them, and other messages do if CRIER_META asked. The sender is a user's name, or on a broker
 * without users the `name` option, which proves nothing. It is "" if unknown, and never NULL.
 * Only a cached message has a version and a time (seconds since 1970); otherwise both are 0.
 */
CRIER_API const char *crier_message_sender(const crier_message *message);
CRIER_API uint64_t crier_message_version(const crier_message *message);
CRIER_API double crier_message_time(const crier_message *message);

/* Returns the args as one MessagePack array, byte for byte as they were sent. */
CRIER_API const void *crier_message_packed(size_t *size, const crier_message *message);

/* A copy outlives the callback. It is NULL if memory is short, and freeing NULL does nothing. */
CRIER_API crier_message *crier_message_copy(const crier_message *message);
CRIER_API void crier_message_free(crier_message *copy);

/*
 * Args are counted from 0. A getter returns 0, or CRIER_ERANGE or CRIER_ETYPE with *out
 * untouched. crier_arg() gives any arg, an array, map or extension as CRIER_TYPE_PACKED; its
 * bytes are the message's and have no NUL after them. crier_arg_double() takes integers too.
 */
CRIER_API size_t crier_arg_count(const crier_message *message);
CRIER_API int crier_arg(crier_value *out, const crier_message *message, size_t index);
CRIER_API int crier_arg_bool(bool *out, const crier_message *message, size_t index);
CRIER_API int crier_arg_int(int64_t *out, const crier_message *message, size_t index);
CRIER_API int crier_arg_uint(uint64_t *out, const crier_message *message, size_t index);
CRIER_API int crier_arg_double(double *out, const crier_message *message, size_t index);

/* Returns whether the arg is a string that is equal to `text`. */
CRIER_API bool crier_arg_equals(const crier_message *message, size_t index, const char *text);

/*
 * Copy a string arg as text that is safe to show: NUL-terminated UTF-8, with '?' for each control
 * character and invalid byte. Returns CRIER_TRUNCATED if it was cut (between characters) to fit.
 */
CRIER_API int crier_arg_text(char *out, size_t capacity, const crier_message *message,
                             size_t index);

/* Copy the first args, as crier_arg() gives them, to `out`. Returns how many were copied. */
CRIER_API size_t crier_message_args(crier_value *out, size_t capacity,
                                    const crier_message *message);

/* ---- Reading nested values, which borrow their bytes from the message ---- */

/* Returns the type, but CRIER_TYPE_ARRAY or CRIER_TYPE_MAP for a packed array or map. */
CRIER_API crier_type crier_value_type(const crier_value *value);

/*
 * An array has elements, and so has a map: its keys and values in turn. Any other value has none.
 * crier_value_elements() copies the first ones in one pass, and returns how many it copied.
 */
CRIER_API size_t crier_value_count(const crier_value *value);
CRIER_API size_t crier_value_elements(crier_value *out, size_t capacity, const crier_value *value);

/*
 * Get one element, or the value that a map has for a string key. Each returns 0, or CRIER_ETYPE or
 * CRIER_ERANGE with *out untouched. `out` may be the container itself.
 */
CRIER_API int crier_value_at(crier_value *out, const crier_value *container, size_t index);
CRIER_API int crier_value_find(crier_value *out, const crier_value *map, const char *key);

/* These convert any value as crier_arg_int(), crier_arg_double() and crier_arg_text() do. */
CRIER_API int crier_value_int(int64_t *out, const crier_value *value);
CRIER_API int crier_value_double(double *out, const crier_value *value);
CRIER_API int crier_value_text(char *out, size_t capacity, const crier_value *value);

/* ---- Sending ---- */

/*
 * Queue a message; write the last two arguments as CRIER_ARGS(12, "caught"). Once accepted, it is
 * sent or the status callback says otherwise. Returns 0, CRIER_LOCAL_ONLY, or with nothing done
 * CRIER_EFULL, _ETOPIC, _ETOOLARGE, _EINVAL, _EREPLACED, _EKICKED, _ECLOSED or _ENOMEM.
 */
CRIER_API int crier_dispatch(crier *client, const char *topic, const crier_value *args,
                             size_t count);

/*
 * Queue a message that the broker keeps under the topic for `ttl`, or with 0 for ever.
 *
 * With CRIER_OWNED the broker removes the entry when the session ends. The library stores it again
 * in each new session and after an outage of the back plane, until it expires, or anyone pulls or
 * replaces it. To notice that, the library watches the topic, which counts as a subscription.
 */
CRIER_API int crier_cache(crier *client, const char *topic, const crier_value *args, size_t count,
                          double ttl, unsigned flags);

/* Cache a message, and keep the topic's newest `history` messages (1 to 1,000), this included. */
CRIER_API int crier_append(crier *client, const char *topic, const crier_value *args, size_t count,
                           unsigned history, double ttl, unsigned flags);

/* `message` is NULL if `result` is negative, and otherwise valid during the call only. */
typedef void crier_reply_fn(crier *client, int result, const crier_message *message, void *owner);

/*
 * During a reply callback with a negative result, this returns the reason for a person: the words
 * of the worker or the broker, or else crier_strerror(). At any other time it returns "".
 */
CRIER_API const char *crier_failure_text(const crier *client);

/*
 * Take the topic's cached message out and send it to the topic's subscribers. `on_reply`, which
 * may be NULL, is called once: with the message, CRIER_ENOTFOUND or another failure.
 */
CRIER_API int crier_pull(crier *client, const char *topic, unsigned flags, crier_reply_fn *on_reply,
                         void *owner);

/*
 * Call `on_reply` once the broker has carried out every earlier request, and the messages due by
 * then are handled. This is a barrier that does not block. Unlike crier_sync(), it does not wait
 * for updates, and its result is only its own: 0, CRIER_EINDOUBT, or why the client ended.
 */
CRIER_API int crier_ping(crier *client, crier_reply_fn *on_reply, void *owner);

/*
 * Ask the broker about "broker", "topics", "cache", "clients", "subscriptions" or "workers";
 * `match` is a pattern for topics and cache, or NULL. `on_page` gets CRIER_MORE for each page but
 * the last. A page's args are its rows, each a packed map; "broker" has one row.
 */
CRIER_API int crier_inspect(crier *client, const char *what, const char *match,
                            crier_reply_fn *on_page, void *owner);

/*
 * End every session of a user, and refuse new ones for `ban` (at most 30 days; 0 lifts a ban).
 * `on_reply` may be NULL. Its arg 0 is the number of sessions that ended on this client's broker.
 */
CRIER_API int crier_kick(crier *client, const char *user, double ban, crier_reply_fn *on_reply,
                         void *owner);

/* ---- Versions ---- */

#define CRIER_ANY_VERSION UINT64_MAX

/*
 * Cache or pull only if the entry has this version, where 0 means that nothing is cached. Otherwise
 * `on_reply` gets CRIER_ECONFLICT; if it is NULL, the status callback does. The reply to a store
 * is the stored message, with its new version. A pull implies CRIER_META.
 */
CRIER_API int crier_cache_if(crier *client, const char *topic, uint64_t version,
                             const crier_value *args, size_t count, double ttl, unsigned flags,
                             crier_reply_fn *on_reply, void *owner);
CRIER_API int crier_pull_if(crier *client, const char *topic, uint64_t version, unsigned flags,
                            crier_reply_fn *on_reply, void *owner);

/* A draft receives the new args of an update. It is valid during the callback only. */
typedef struct crier_draft crier_draft;

/*
 * Work out the new args from `current`, which has version 0 and no args if nothing is cached, and
 * give them to crier_draft_set(). This may run several times, so it should change nothing else.
 * A negative result ends the update with that result, and an untouched draft with CRIER_UNCHANGED.
 */
typedef int crier_update_fn(crier *client, const crier_message *current, crier_draft *draft,
                            void *owner);

CRIER_API int crier_draft_set(crier_draft *draft, const crier_value *args, size_t count);

/*
 * Read the entry, let `change` rewrite it, and store the result unless somebody else stored first;
 * in that case begin again, 100 times at most. `ttl` and CRIER_ANNOUNCE are as for crier_cache().
 * One client's updates of a topic run in order. Call crier_sync() before closing, to finish them.
 *
 * `on_done`, which may be NULL, is called once: with 0 and the message that was stored, with
 * CRIER_UNCHANGED and the current one, or with a failure. CRIER_EINDOUBT means that the session
 * ended while the store was under way. The library never repeats such a store.
 */
CRIER_API int crier_update(crier *client, const char *topic, crier_update_fn *change, double ttl,
                           unsigned flags, crier_reply_fn *on_done, void *owner);

/* ---- Calls ---- */

/* This names a call that a worker was given. It is positive and never used twice. */
typedef int64_t crier_call_id;

/* Answer or fail every call, now or later. The message is valid during the callback only. */
typedef void crier_call_fn(crier *client, crier_call_id call, const crier_message *message,
                           void *owner);

/*
 * Become one of the workers for the topics that match `pattern`, in this and every later session,
 * with at most `concurrency` calls unanswered (1 to 1,000, or 0 for 16). Serving a pattern again
 * replaces its callback, owner and concurrency. Returns the service's handle, or a negative code.
 */
CRIER_API crier_handle crier_serve(crier *client, const char *pattern, crier_call_fn *on_call,
                                   void *owner, unsigned concurrency);

/* Take no more calls; those in hand may still be answered. Returns 1, or 0 for a stale handle. */
CRIER_API int crier_unserve(crier *client, crier_handle service);

/*
 * Answer a call, or fail it with a text, which is made printable and cut to 512 bytes. After 0,
 * CRIER_EANSWERED or CRIER_ELATE the call is over. After any other code it is still unanswered.
 */
CRIER_API int crier_answer(crier *client, crier_call_id call, const crier_value *args,
                           size_t count);
CRIER_API int crier_fail(crier *client, crier_call_id call, const char *text);

/*
 * Ask one worker of the topic, and wait `timeout` (at most 300, or 0 for 5), with or without a
 * broker. At most 1,000 calls may be open. With CRIER_RETRY the work may be done twice.
 *
 * If this returns 0, `on_answer` is called exactly once: with the answer, CRIER_EFAILED,
 * CRIER_ENOWORKER, CRIER_EWORKERLOST, CRIER_ETIMEDOUT, CRIER_EINDOUBT if this client's session
 * ended, CRIER_ECLOSED, or a refusal. If it is NULL, failures go to the status callback.
 */
CRIER_API int crier_call(crier *client, const char *topic, const crier_value *args, size_t count,
                         double timeout, unsigned flags, crier_reply_fn *on_answer, void *owner);

/* ---- Watches ---- */

/* Later versions may add events: ignore those that you do not know. */
typedef enum crier_watch_event {
    CRIER_ENTRY_ADDED = 1,
    CRIER_ENTRY_CHANGED,
    CRIER_ENTRY_REMOVED,  /* It was pulled, expired or lost its owner. The message is its last. */
    CRIER_WATCH_COMPLETE, /* The mirror has caught up, at first and after each gap. */
    CRIER_WATCH_FAILED,   /* It was refused or revoked, and is stale until a new session. */
} crier_watch_event;

/* The mirror already shows the event. For the last two, `entry` has the pattern and no args. */
typedef void crier_watch_fn(crier *client, crier_watch_event event, const crier_message *entry,
                            void *owner);

/*
 * Keep a local mirror, of at most 256 MiB, of the cached entries that match `pattern`. `on_event`,
 * which may be NULL, hears of the present entries and then of every change. After a gap or a new
 * session it hears of the differences only. Returns the watch's handle, or a negative code.
 */
CRIER_API crier_handle crier_watch(crier *client, const char *pattern, crier_watch_fn *on_event,
                                   void *owner);

/* End the watch at once. Returns 1, or 0 for a stale handle. */
CRIER_API int crier_unwatch(crier *client, crier_handle watch);

/*
 * Returns 0 if the mirror is complete, CRIER_MORE while it catches up, the code with which the
 * watch failed, or CRIER_ENOTFOUND for a stale handle.
 */
CRIER_API int crier_watch_state(const crier *client, crier_handle watch);

/*
 * Read the mirror. An entry is valid until the next poll or crier_unwatch(); one that a callback
 * obtains is valid until the callback returns. NULL means that there is none. crier_watch_next()
 * begins with a `previous` of NULL, and goes in the order in which the entries were added.
 */
CRIER_API size_t crier_watch_count(const crier *client, crier_handle watch);
CRIER_API const crier_message *crier_watch_get(const crier *client, crier_handle watch,
                                               const char *topic);
CRIER_API const crier_message *crier_watch_next(const crier *client, crier_handle watch,
                                                const crier_message *previous);

/* ---- Events ---- */

/* Each kind stands for one type of callback. Later versions may add kinds: ignore those. */
typedef enum crier_event_kind {
    CRIER_EVENT_MESSAGE = 1, /* crier_handler_fn: `handle` and `message`. */
    CRIER_EVENT_STATUS,      /* crier_status_fn: `status`. */
    CRIER_EVENT_REPLY,       /* crier_reply_fn: `result`, and `message` or `failure_text`. */
    CRIER_EVENT_CALL,        /* crier_call_fn: `handle`, `call` and `message`. */
    CRIER_EVENT_WATCH,       /* crier_watch_fn: `handle`, `change` and `message`. */
    CRIER_EVENT_UPDATE,      /* crier_update_fn: `message` and `draft`. */
} crier_event_kind;

/* A member that the kind does not use is 0, NULL or "". Later versions add members at the end. */
typedef struct crier_event {
    crier_event_kind kind;
    int result;
    void *owner;         /* The owner that was given with the NULL callback. It may be any tag. */
    crier_handle handle; /* The handler, service or watch. */
    const crier_message *message;
    const char *topic; /* These six repeat parts of the message, to save a binding some calls. */
    size_t topic_size;
    const void *packed;
    size_t packed_size;
    const char *sender;
    uint64_t version;
    const crier_status *status;
    const char *failure_text;
    crier_call_id call;
    crier_draft *draft; /* It is stored at the next crier_next_event(), poll, wait or sync. */
    crier_watch_event change;
} crier_event;

/*
 * In a client with the option `events`, every callback may be NULL, and then a poll, wait or sync
 * queues an event where that callback would have run. This call takes the oldest event, and does no
 * I/O. Returns 1, or with *out untouched 0 if none waits, CRIER_EINVAL or CRIER_EBUSY.
 *
 * The client owns the event and all that it points to, until the next crier_next_event() or
 * crier_close(). Closing discards the events that wait, and removing a handler, service, watch or
 * owner discards its own. A full queue loses nothing: the client stops reading until it has space.
 */
CRIER_API int crier_next_event(const crier_event **out, crier *client);

/* ---- Topics ---- */

/* Each returns NULL if the text is a topic to send to, a pattern or a level, or else the reason. */
CRIER_API const char *crier_topic_problem(const char *topic);
CRIER_API const char *crier_pattern_problem(const char *pattern);
CRIER_API const char *crier_level_problem(const char *level);

CRIER_API bool crier_topic_matches(const char *topic, const char *pattern);

/* Copy level `index`, counted from 0, as crier_arg_text() does, or return CRIER_ERANGE. */
CRIER_API int crier_topic_level(char *out, size_t capacity, const char *topic, size_t index);

#ifdef __cplusplus
}
#endif

#endif
