/*
 * sockets.c - the kinds of listener, and what may be in their way.
 */
#include "tests/wire/rig.h"

#include <unistd.h>

static const char *unix_address(void)
{
    return textf("unix:%s", temp_path("crier.sock"));
}

static const char *refusal_to_listen(const char *address)
{
    struct process *second = RUN("broker/crierd", "--listen", address);
    ck_assert(second->status > 0 && second->status < 126);
    return process_errors(second);
}

static void expect_service(const char *address)
{
    peer_close(peer_open(address, "{}"));
}

TEST(clients_of_ipv4_ipv6_and_a_unix_socket_hear_each_other)
{
    BROKER("--listen", "[::1]:0", "--listen", unix_address());
    const char *v6 = strchr(process_await_errors(broker->process, "listening on [::1]:"), '[');
    process_await_errors(broker->process, "listening on unix:");
    struct peer *peers[] = {client("{}"), peer_open(textf("%.*s", (int)strcspn(v6, " "), v6), "{}"),
                            peer_open(unix_address(), "{}")};
    for (int i = 0; i < 3; i++)
        peer_ask(peers[i], "[2, 1, 'score']", "[64, 1, 0]");
    for (int from = 0; from < 3; from++) {
        peer_send(peers[from], "[4, 0, 'score', [%d]]", from);
        for (int to = 0; to < 3; to++)
            peer_expect(peers[to], "[4, 0, 'score', [%d]]", from);
    }
}

TEST(port_in_use_is_named)
{
    BROKER(NULL);
    const char *errors = refusal_to_listen(broker->address);
    assert_contains(errors, broker->address);
    assert_contains(errors, "in use");
    expect_service(broker->address);
}

TEST(socket_left_by_kill_9_is_reused_and_a_clean_stop_removes_it)
{
    BROKER("--listen", unix_address());
    process_await_errors(broker->process, "listening on unix:");
    crierd_kill(broker);
    ck_assert_int_eq(access(temp_path("crier.sock"), F_OK), 0);
    crierd_restart(broker);
    process_await_errors(broker->process, "listening on unix:");
    expect_service(unix_address());
    crierd_stop(broker);
    ck_assert_int_eq(access(temp_path("crier.sock"), F_OK), -1);
}

TEST(live_socket_is_left_alone)
{
    BROKER("--listen", unix_address());
    process_await_errors(broker->process, "listening on unix:");
    assert_contains(refusal_to_listen(unix_address()), "crier.sock");
    expect_service(unix_address());
}

TEST(plain_file_at_the_sockets_path_is_left_alone)
{
    const char *path = temp_file("crier.sock", "high scores");
    assert_contains(refusal_to_listen(unix_address()), "crier.sock");
    ck_assert_str_eq(read_file(path, NULL), "high scores");
}
