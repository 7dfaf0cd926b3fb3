/*
 * lookup.c - looking names up on a thread.
 *
 * No lookup reaches a real name server, because the linker diverts getaddrinfo() to this file.
 */
#include "tests/client/lib/player.h"

#include <netdb.h>
#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_bool is_silent; /* While this is set, lookups of names do not return. */
static atomic_int lookups, answers;
static atomic_bool saw_open_signal;

int __real_getaddrinfo(const char *host, const char *port, const struct addrinfo *hints,
                       struct addrinfo **out);
int __wrap_getaddrinfo(const char *host, const char *port, const struct addrinfo *hints,
                       struct addrinfo **out);

static bool takes_signals(void)
{
#ifdef _WIN32
    return false;
#else
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    return !sigismember(&blocked, SIGINT) || !sigismember(&blocked, SIGALRM);
#endif
}

/* broker.test is at 127.0.0.2, where nothing listens, and at 127.0.0.1. So is localhost. */
static int answer(const char *host, const char *port, const struct addrinfo *hints,
                  struct addrinfo **out)
{
    if (strcmp(host, "broker.test") != 0 && strcmp(host, "localhost") != 0)
        return EAI_NONAME;
    int rc = __real_getaddrinfo("127.0.0.2", port, hints, out);
    return rc != 0 ? rc : __real_getaddrinfo("127.0.0.1", port, hints, &(*out)->ai_next);
}

int __wrap_getaddrinfo(const char *host, const char *port, const struct addrinfo *hints,
                       struct addrinfo **out)
{
    if (hints->ai_flags & AI_NUMERICHOST)
        return __real_getaddrinfo(host, port, hints, out);
    saw_open_signal |= takes_signals();
    lookups++;
    while (is_silent)
        usleep(1000);
    int rc = answer(host, port, hints, out);
    answers++;
    return rc;
}

static struct player *player_by_name(const struct crierd *broker, double timeout)
{
    return OFFLINE_PLAYER(textf("broker.test:%d", broker->port), .timeout = timeout);
}

TEST(every_address_of_a_name_is_tried)
{
    struct crierd *broker = CRIERD(NULL);
    struct player *ann = player_connect(player_by_name(broker, 0));
    ck_assert_int_eq(ann->told[CRIER_DISCONNECTED].times, 0);
    ck_assert_int_eq(lookups, 1);
    player_close(ann);
    crierd_stop(broker);
}

TEST(the_thread_takes_no_signal_and_the_caller_still_does)
{
    struct player *ann = OFFLINE_PLAYER("nobody.test");
    play_until(ann, answers > 0);
    ck_assert(!saw_open_signal && takes_signals());
    player_close(ann);
}

TEST(a_numeric_address_needs_no_lookup)
{
    struct crierd *broker = CRIERD(NULL);
    player_close(PLAYER(broker->address));
    ck_assert_int_eq(lookups, 0);
    crierd_stop(broker);
}

TEST(a_name_that_does_not_exist_is_reported)
{
    struct player *ann = OFFLINE_PLAYER("nobody.test:7477");
    play_until(ann, ann->told[CRIER_DISCONNECTED].times > 0);
    assert_contains(ann->told[CRIER_DISCONNECTED].text,
                    "nobody.test:7477: the name does not resolve");
    player_close(ann);
}

TEST(neither_a_poll_nor_a_close_waits_for_a_lookup)
{
    is_silent = true;
    struct player *ann = OFFLINE_PLAYER("broker.test", .timeout = 1000);
    assert_ok(crier_dispatch(ann->client, "t", CRIER_NO_ARGS));
    ck_assert_int_eq(crier_poll(ann->client, CRIER_FOREVER), 0);
    eventually(lookups == 1);
    ck_assert_int_eq(crier_close(ann->client, 0), 1);

    signal(SIGPIPE, SIG_DFL);
    is_silent = false;
    eventually(answers == 1);
}

TEST(the_descriptor_is_quiet_until_the_answer_comes)
{
    struct crierd *broker = CRIERD(NULL);
    is_silent = true;
    struct player *ann = player_by_name(broker, 1000);
    struct pollfd waiter = {crier_fd(ann->client), POLLIN, 0};
    crier_poll(ann->client, CRIER_FOREVER);
    ck_assert_int_eq(poll(&waiter, 1, 10), 0);

    is_silent = false;
    ck_assert_int_eq(poll(&waiter, 1, WAIT_LIMIT * 1000), 1);
    player_close(player_connect(ann));
    crierd_stop(broker);
}

/* The system's resolver is this slow when the first name server drops every query. */
TEST(a_lookup_that_outlasts_the_timeout_is_reported_and_its_answer_is_still_used)
{
    struct crierd *broker = CRIERD(NULL);
    is_silent = true;
    struct player *ann = player_by_name(broker, 0.2);
    play_until(ann, ann->told[CRIER_DISCONNECTED].times > 0);
    assert_contains(ann->told[CRIER_DISCONNECTED].text, "no name server answered");
    ck_assert_int_eq(ann->told[CRIER_DISCONNECTED].error, CRIER_ECONNECT);
    ck_assert_int_eq(ann->told[CRIER_DISCONNECTED].cause, CRIER_ESLOWLOOKUP);
    ck_assert_int_eq(crier_wait(ann->client, 0.4), CRIER_ETIMEDOUT);

    is_silent = false;
    player_connect(ann);
    ck_assert_int_eq(lookups, 1);
    crier_close(ann->client, 0);
    crierd_stop(broker);
}
