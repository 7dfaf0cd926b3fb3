/*
 * libcrier_driver.c - libcrier's driver for the scenarios. README.md describes what it does.
 *
 * The owner of every callback is the JSON of the command that asked for it.
 */
#include "tests/clients/libcrier_values.h"

#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum {
    RESULT_COMES_LATER = 1000 /* A command returns this if a callback will print its result. */
};

static struct {
    crier *client;
    json_object *commands; /* This array keeps the client's commands alive for their callbacks. */
    json_object *syncs;    /* This array has the sync commands that wait for their result. */
    msgpack_sbuffer packed;
    double frame_period, next_frame;
} driver;

/* ---- Reading commands ---- */

static json_object *field(json_object *object, const char *name)
{
    return json_object_object_get(object, name);
}

static const char *text_field(json_object *object, const char *name)
{
    return json_object_get_string(field(object, name));
}

static double number_field(json_object *object, const char *name)
{
    return json_object_get_double(field(object, name));
}

static crier_value args_field(json_object *object)
{
    return args_from_json(&driver.packed, field(object, "args"));
}

static unsigned flags_of(json_object *command)
{
    static const struct {
        const char *name;
        unsigned flag;
    } known[] = {{"replay", CRIER_REPLAY},     {"latest", CRIER_LATEST}, {"meta", CRIER_META},
                 {"announce", CRIER_ANNOUNCE}, {"owned", CRIER_OWNED},   {"keep", CRIER_KEEP},
                 {"quiet", CRIER_QUIET},       {"retry", CRIER_RETRY}};
    unsigned flags = 0;
    for (size_t i = 0; i < sizeof(known) / sizeof(*known); i++)
        if (json_object_get_boolean(field(command, known[i].name)))
            flags |= known[i].flag;
    return flags;
}

/* Returns the earlier command that the field "of" names. */
static json_object *command_of(json_object *command)
{
    for (size_t i = 0;; i++) {
        json_object *earlier = json_object_array_get_idx(driver.commands, i);
        if (earlier == NULL || json_object_equal(field(earlier, "id"), field(command, "of")))
            return earlier;
    }
}

/* ---- Printing events ---- */

static void add_text(json_object *event, const char *name, const char *text)
{
    json_object_object_add(event, name, json_object_new_string(text));
}

static void add_integer(json_object *event, const char *name, int64_t number)
{
    json_object_object_add(event, name, json_object_new_int64(number));
}

static void add_error(json_object *event, int error, const char *text)
{
    static const char *const names[] = {
        [-CRIER_ETOPIC] = "bad_topic",      [-CRIER_EFULL] = "full",
        [-CRIER_ETOOLARGE] = "too_large",   [-CRIER_ENOTFOUND] = "not_found",
        [-CRIER_ETIMEDOUT] = "timeout",     [-CRIER_EDENIED] = "denied",
        [-CRIER_EREPLACED] = "replaced",    [-CRIER_EINDOUBT] = "in_doubt",
        [-CRIER_ECONNECT] = "connect",      [-CRIER_ETLS] = "tls",
        [-CRIER_EPROTOCOL] = "protocol",    [-CRIER_ECLOSED] = "closed",
        [-CRIER_EOLDBROKER] = "old_broker", [-CRIER_ECONFLICT] = "conflict",
        [-CRIER_EFAILED] = "failed",        [-CRIER_ENOWORKER] = "no_worker",
        [-CRIER_EEXPIRED] = "expired",      [-CRIER_EWORKERLOST] = "worker_lost",
        [-CRIER_EKICKED] = "kicked",
    };
    bool is_named = (size_t)-error < sizeof(names) / sizeof(*names) && names[-error] != NULL;
    add_text(event, "error", is_named ? names[-error] : "other");
    add_text(event, "text", text);
}

static json_object *new_event(const char *kind, json_object *command, const crier_message *message)
{
    json_object *event = json_object_new_object();
    add_text(event, "event", kind);
    if (command != NULL)
        add_integer(event, strcmp(kind, "result") == 0 ? "id" : "of",
                    json_object_get_int64(field(command, "id")));
    if (message != NULL) {
        add_text(event, "topic", crier_message_topic(message));
        json_object_object_add(event, "args", args_to_json(message));
        add_text(event, "sender", crier_message_sender(message));
        add_integer(event, "version", (int64_t)crier_message_version(message));
    }
    return event;
}

static void print_event(json_object *event)
{
    puts(json_object_to_json_string(event));
    json_object_put(event);
}

static void print_result(json_object *command, int64_t result)
{
    json_object *event = new_event("result", command, NULL);
    if (result < 0)
        add_error(event, (int)result, crier_strerror((int)result));
    print_event(event);
}

/* C has no exceptions, so a handler that "throws" only says so. Returns whether it did. */
static bool throw_if_asked(json_object *command)
{
    if (!json_object_get_boolean(field(command, "throws")))
        return false;
    json_object *event = new_event("exception", NULL, NULL);
    add_text(event, "text", "on purpose");
    print_event(event);
    return true;
}

/* ---- Callbacks ---- */

static void on_status(crier *client, const crier_status *status, void *owner)
{
    static const char *const kinds[] = {
        [CRIER_CONNECTED] = "connected",
        [CRIER_STALLED] = "stalled",
        [CRIER_DISCONNECTED] = "disconnected",
        [CRIER_RESUMED] = "resumed",
        [CRIER_GAP] = "gap",
        [CRIER_IN_DOUBT] = "in_doubt",
        [CRIER_ERROR] = "error",
        [CRIER_TOKEN_EXPIRING] = "token_expiring",
    };
    (void)client, (void)owner;
    if (status->kind > CRIER_TOKEN_EXPIRING)
        return;
    json_object *event = new_event(kinds[status->kind], NULL, NULL);
    if (status->error < 0)
        add_error(event, status->error, status->text);
    add_integer(event, "count", status->count);
    add_text(event, "topic", status->topic);
    print_event(event);
}

static void on_message(crier *client, const crier_message *message, void *command)
{
    (void)client;
    crier_origin origin = crier_message_origin(message);
    json_object *event = new_event("message", command, message);
    add_text(event, "origin",
             origin == CRIER_FROM_PULL     ? "pull"
             : origin == CRIER_FROM_REPLAY ? "replay"
                                           : "live");
    print_event(event);
    throw_if_asked(command);
}

static void on_reply(crier *client, int result, const crier_message *message, void *command)
{
    json_object *event = new_event("result", command, message);
    if (result < 0)
        add_error(event, result, crier_failure_text(client));
    print_event(event);
}

static void on_call(crier *client, crier_call_id call, const crier_message *message, void *command)
{
    json_object *event = new_event("call", command, message);
    add_integer(event, "call", call);
    print_event(event);
    if (throw_if_asked(command))
        crier_fail(client, call, "on purpose");
}

static void on_change(crier *client, crier_watch_event change, const crier_message *entry,
                      void *command)
{
    static const char *const kinds[] = {[CRIER_ENTRY_ADDED] = "added",
                                        [CRIER_ENTRY_CHANGED] = "changed",
                                        [CRIER_ENTRY_REMOVED] = "removed",
                                        [CRIER_WATCH_COMPLETE] = "complete"};
    (void)client;
    if (change <= CRIER_WATCH_COMPLETE)
        print_event(new_event(kinds[change], command, entry));
}

static int add_one(crier *client, const crier_message *current, crier_draft *draft, void *command)
{
    (void)client, (void)command;
    int64_t count = 0;
    crier_arg_int(&count, current, 0);
    return crier_draft_set(draft, CRIER_ARGS(count + 1));
}

/* ---- Commands. Each returns a result of libcrier's, or RESULT_COMES_LATER. ---- */

static int result_comes_later(int result)
{
    return result < 0 ? result : RESULT_COMES_LATER;
}

static int keep_handle(json_object *command, crier_handle handle)
{
    add_integer(command, "handle", handle);
    return handle < 0 ? (int)handle : 0;
}

static int do_open(json_object *command)
{
    char servers[1024] = "";
    json_object *list = field(command, "servers");
    for (size_t i = 0, used = 0; i < json_object_array_length(list); i++, used = strlen(servers))
        snprintf(&servers[used], sizeof(servers) - used, "%s%s", i > 0 ? "," : "",
                 json_object_get_string(json_object_array_get_idx(list, i)));
    json_object *echo = field(command, "echo"), *will = field(command, "will");
    crier_options options = {
        .size = sizeof(options),
        .name = text_field(command, "name"),
        .key = text_field(command, "key"),
        .token = text_field(command, "token"),
        .ca_file = text_field(command, "ca_file"),
        .on_status = on_status,
        .echo = echo == NULL || json_object_get_boolean(echo) ? CRIER_ECHO_BROKER : CRIER_ECHO_NONE,
        .linger = number_field(command, "linger"),
        .timeout = number_field(command, "timeout"),
        .max_queue = (size_t)number_field(command, "max_queue"),
    };
    driver.frame_period = number_field(command, "frame_period");
    int rc = crier_open(&driver.client, servers, &options);
    if (rc < 0 || will == NULL)
        return rc;
    crier_value args = args_field(will);
    return crier_set_will(driver.client, text_field(will, "topic"), &args, 1, 0, 0);
}

static int do_close(json_object *command)
{
    (void)command;
    crier_close(driver.client, 10);
    driver.client = NULL;
    return 0;
}

static int do_sync(json_object *command)
{
    json_object_array_add(driver.syncs, json_object_get(command));
    return RESULT_COMES_LATER;
}

static int do_subscribe(json_object *command)
{
    const char *pattern = text_field(command, "pattern");
    unsigned history = (unsigned)number_field(command, "history"), flags = flags_of(command);
    if (history > 0)
        return keep_handle(command, crier_subscribe_history(driver.client, pattern, on_message,
                                                            command, history, flags));
    return keep_handle(command,
                       crier_subscribe(driver.client, pattern, on_message, command, flags));
}

static int do_dispatch(json_object *command)
{
    crier_value args = args_field(command);
    return crier_dispatch(driver.client, text_field(command, "topic"), &args, 1);
}

static int do_cache(json_object *command)
{
    const char *topic = text_field(command, "topic");
    crier_value args = args_field(command);
    unsigned history = (unsigned)number_field(command, "history");
    double ttl = number_field(command, "ttl");
    if (history > 0)
        return crier_append(driver.client, topic, &args, 1, history, ttl, flags_of(command));
    return crier_cache(driver.client, topic, &args, 1, ttl, flags_of(command));
}

static int do_cache_if(json_object *command)
{
    crier_value args = args_field(command);
    return result_comes_later(crier_cache_if(driver.client, text_field(command, "topic"),
                                             json_object_get_uint64(field(command, "version")),
                                             &args, 1, 0, 0, on_reply, command));
}

static int do_pull(json_object *command)
{
    return result_comes_later(crier_pull(driver.client, text_field(command, "topic"),
                                         flags_of(command), on_reply, command));
}

static int do_increment(json_object *command)
{
    return result_comes_later(crier_update(driver.client, text_field(command, "topic"), add_one, 0,
                                           0, on_reply, command));
}

static int do_call(json_object *command)
{
    crier_value args = args_field(command);
    return result_comes_later(crier_call(driver.client, text_field(command, "topic"), &args, 1,
                                         number_field(command, "timeout"), flags_of(command),
                                         on_reply, command));
}

static int do_serve(json_object *command)
{
    return keep_handle(command,
                       crier_serve(driver.client, text_field(command, "pattern"), on_call, command,
                                   (unsigned)number_field(command, "concurrency")));
}

static int do_answer(json_object *command)
{
    crier_call_id call = json_object_get_int64(field(command, "call"));
    if (field(command, "failure") != NULL)
        return crier_fail(driver.client, call, text_field(command, "failure"));
    crier_value args = args_field(command);
    return crier_answer(driver.client, call, &args, 1);
}

static int do_watch(json_object *command)
{
    return keep_handle(
        command, crier_watch(driver.client, text_field(command, "pattern"), on_change, command));
}

static int do_mirror(json_object *command)
{
    crier_handle watch = json_object_get_int64(field(command_of(command), "handle"));
    json_object *event = new_event("result", command, NULL), *entries = json_object_new_object();
    for (const crier_message *entry = NULL;
         (entry = crier_watch_next(driver.client, watch, entry)) != NULL;)
        json_object_object_add(entries, crier_message_topic(entry), args_to_json(entry));
    json_object_object_add(event, "entries", entries);
    print_event(event);
    return RESULT_COMES_LATER;
}

static int do_cancel(json_object *command)
{
    return crier_unsubscribe_owner(driver.client, command_of(command));
}

static int do_set_will(json_object *command)
{
    json_object *will = field(command, "will");
    if (will == NULL)
        return crier_remove_will(driver.client);
    crier_value args = args_field(will);
    return crier_change_will(driver.client, text_field(will, "topic"), &args, 1, 0, 0);
}

static int do_set_token(json_object *command)
{
    return crier_set_token(driver.client, text_field(command, "token"));
}

static void run_command(json_object *command)
{
    static const struct {
        const char *name;
        int (*run)(json_object *command);
    } known[] = {
        {"open", do_open},           {"close", do_close},         {"sync", do_sync},
        {"subscribe", do_subscribe}, {"dispatch", do_dispatch},   {"cache", do_cache},
        {"cache_if", do_cache_if},   {"pull", do_pull},           {"increment", do_increment},
        {"call", do_call},           {"serve", do_serve},         {"answer", do_answer},
        {"watch", do_watch},         {"mirror", do_mirror},       {"cancel", do_cancel},
        {"set_will", do_set_will},   {"set_token", do_set_token},
    };
    if (driver.client == NULL)
        json_object_array_del_idx(driver.commands, 0, json_object_array_length(driver.commands));
    json_object_array_add(driver.commands, command);
    int result = CRIER_EINVAL;
    for (size_t i = 0; i < sizeof(known) / sizeof(*known); i++)
        if (strcmp(text_field(command, "do"), known[i].name) == 0)
            result = known[i].run(command);
    if (result != RESULT_COMES_LATER)
        print_result(command, result);
}

/* ---- The loop ---- */

/* Run the commands that are whole. Returns false at the end of the input. */
static bool read_commands(json_tokener *tokener)
{
    static char text[64 << 10];
    ssize_t size = read(STDIN_FILENO, text, sizeof(text));
    for (ssize_t used = 0; used < size; used += (ssize_t)json_tokener_get_parse_end(tokener)) {
        json_object *command = json_tokener_parse_ex(tokener, &text[used], (int)(size - used));
        if (command == NULL)
            return json_tokener_get_error(tokener) == json_tokener_continue;
        run_command(command);
    }
    return size > 0;
}

static double read_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Wait for a command, or until the client is due. Returns whether a command has come. */
static bool wait_for_work(void)
{
    struct pollfd watched[] = {{STDIN_FILENO, POLLIN, 0}, {-1, POLLIN, 0}};
    double timeout = 60;
    if (driver.client != NULL && driver.frame_period > 0) {
        timeout = driver.next_frame - read_clock();
    } else if (driver.client != NULL) {
        watched[1].fd = crier_fd(driver.client);
        timeout = crier_timeout(driver.client);
    }
    poll(watched, 2, (int)ceil(1000 * fmin(fmax(timeout, 0), 60)));
    return watched[0].revents != 0;
}

static void drive_client(void)
{
    if (driver.frame_period > 0) {
        double now = read_clock();
        if (now < driver.next_frame)
            return;
        driver.next_frame = (floor(now / driver.frame_period) + 1) * driver.frame_period;
    }
    crier_poll(driver.client, 0.01);
    size_t waiting = json_object_array_length(driver.syncs);
    int result = waiting > 0 ? crier_sync(driver.client, 0) : CRIER_ETIMEDOUT;
    if (result == CRIER_ETIMEDOUT)
        return;
    for (size_t i = 0; i < waiting; i++)
        print_result(json_object_array_get_idx(driver.syncs, i), result);
    json_object_array_del_idx(driver.syncs, 0, waiting);
}

int main(void)
{
    json_tokener *tokener = json_tokener_new_ex(64);
    driver.commands = json_object_new_array();
    driver.syncs = json_object_new_array();
    puts("{\"event\": \"ready\", \"transports\": [\"tcp\", \"tls\"]}");
    while (fflush(stdout) == 0 && (!wait_for_work() || read_commands(tokener)))
        if (driver.client != NULL)
            drive_client();
    crier_close(driver.client, 0);
    json_tokener_free(tokener);
    return 0;
}
