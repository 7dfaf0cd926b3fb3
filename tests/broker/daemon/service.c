/*
 * service.c - crierd as a service: signals, systemd, the descriptor limit and accepting
 * connections.
 */
#include "tests/broker/daemon/operator.h"

#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

static struct crierd *start_with_descriptors(struct lowered_limit *limit, const char *max_clients)
{
    return crierd_start(&(struct command){
        .argv = STRINGS("--max-clients", max_clients, "--metrics", "127.0.0.1:0", "--config",
                        write_config("")),
        .prepare = lower_limit,
        .context = limit,
    });
}

TEST(descriptor_limit_is_raised_to_the_hard_one)
{
    struct crierd *broker =
        start_with_descriptors(&(struct lowered_limit){RLIMIT_NOFILE, 32, 200}, "100");
    for (int i = 0; i < 100; i++)
        peer_open(broker->address, "{}");
    assert_lacks(process_errors(broker->process), "warning");
    shut_down(broker);
}

TEST(broker_out_of_descriptors_warns_and_can_still_be_operated)
{
    struct crierd *broker =
        start_with_descriptors(&(struct lowered_limit){RLIMIT_NOFILE, 64, 64}, "100");
    assert_contains(process_errors(broker->process), "max-clients 100 cannot be reached");
    assert_contains(process_errors(broker->process), "the limit is 64");

    for (int i = 0; i < 80; i++)
        peer_connect(broker->address);
    process_await_errors(broker->process, "new connections must wait");
    assert_contains(http_get(broker, "/healthz"), " 200 ");
    assert_contains(reload_with(broker, ANN), "reloaded");
    shut_down(broker);
}

/* The first connection is read in the second pass of the loop, after at most two batches. */
TEST(burst_of_connections_is_accepted_in_turn_with_other_work)
{
    struct crierd *broker = CRIERD(NULL);
    process_signal(broker->process, SIGSTOP);
    struct peer *first = peer_connect(broker->address), *last = NULL;
    peer_send(first, "[1, 1, 1, {}]");
    peer_send(first, "[7, 2, 'broker']");
    for (int i = 0; i < 120; i++)
        last = peer_connect(broker->address);
    process_signal(broker->process, SIGCONT);

    peer_expect(first, "[64, 1, {}]");
    ck_assert_int_le(json_int_at(peer_expect(first, "[64, 2, {}]"), "/2/connections"), 2 * 32);
    peer_hello(last, "{}");
    shut_down(broker);
}

TEST(sigint_stops_it_cleanly_and_clients_are_told)
{
    struct crierd *broker = CRIERD(NULL);
    struct peer *peer = peer_open(broker->address, "{}");
    process_signal(broker->process, SIGINT);
    peer_expect(peer, "[65, 0, 'shutting_down', '...']");
    ck_assert_int_eq(loopback_connect(broker->address), -1);
    process_signal(broker->process, SIGHUP);
    ck_assert_int_eq(process_end(broker->process, SIGINT), 0);
}

TEST(port_0_of_a_name_is_logged_as_the_real_port)
{
    struct process *daemon = START("broker/crierd", "--listen", "localhost:0", "--log-level=error");
    const char *line = process_await_errors(daemon, "127.0.0.1:");
    peer_close(peer_open(textf("%.*s", (int)strcspn(line, "\n"), line), "{}"));
    ck_assert_int_eq(process_end(daemon, SIGTERM), 0);
}

#ifdef HAVE_HIREDIS
TEST(signals_are_handled_while_a_silent_back_plane_delays_the_start)
{
    int port, silent = loopback_listen(&port);
    struct process *daemon = START("broker/crierd", "--listen", "127.0.0.1:0", "--backplane",
                                   textf("redis://%s", loopback_address(port)));
    loopback_accept(silent);
    process_signal(daemon, SIGHUP);
    process_await_errors(daemon, "reloaded");
    ck_assert_int_eq(process_end(daemon, SIGTERM), 0);
}
#endif

#ifdef HAVE_SYSTEMD

static int listen_for_notifications(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof(address.sun_path), "%s", temp_path("notify"));
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    ck_assert_int_eq(bind(fd, (struct sockaddr *)&address, sizeof(address)), 0);
    return fd;
}

static bool has_notification(int fd, int seconds)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, seconds * 1000) == 1;
}

static const char *next_notification(int fd)
{
    char *notification = scratch_alloc(256);
    ck_assert(has_notification(fd, WAIT_LIMIT));
    ck_assert_int_gt(recv(fd, notification, 255, 0), 0);
    return notification;
}

static struct process *start_under_systemd(const char *address, const char *option)
{
    return process_start(&(struct command){
        .argv = STRINGS("broker/crierd", "--listen", address, option),
        .env = STRINGS(textf("NOTIFY_SOCKET=%s", temp_path("notify"))),
    });
}

TEST(systemd_is_told_of_a_drain_and_asked_for_the_time_that_it_may_take)
{
    int notifications = listen_for_notifications();
    struct process *daemon = start_under_systemd("127.0.0.1:0", "--drain-on-stop");
    assert_contains(next_notification(notifications), "STATUS=serving");
    process_signal(daemon, SIGUSR1);
    ck_assert_str_eq(next_notification(notifications), "READY=1\nSTATUS=draining");
    process_signal(daemon, SIGTERM);
    ck_assert_str_eq(next_notification(notifications),
                     "STOPPING=1\nSTATUS=draining\nEXTEND_TIMEOUT_USEC=35000000");
    ck_assert_int_eq(process_wait(daemon), 0);
}

TEST(systemd_is_notified_of_readiness_reloads_and_the_stop)
{
    int notifications = listen_for_notifications();
    const char *address = loopback_address(loopback_reserve_port());
    struct process *daemon = start_under_systemd(address, textf("--config=%s", write_config("")));
    assert_contains(next_notification(notifications), "READY=1");
    peer_close(peer_open(address, "{}"));

    process_signal(daemon, SIGHUP);
    assert_contains(next_notification(notifications), "RELOADING=1\nMONOTONIC_USEC=");
    ck_assert_str_eq(next_notification(notifications), "READY=1\nSTATUS=serving");

    write_config("nonsense");
    process_signal(daemon, SIGHUP);
    assert_contains(next_notification(notifications), "RELOADING=1");
    assert_contains(next_notification(notifications),
                    "READY=1\nSTATUS=serving with the old settings");

    ck_assert_int_eq(process_end(daemon, SIGTERM), 0);
    assert_contains(next_notification(notifications), "STOPPING=1");
}

TEST(broker_that_cannot_start_never_says_that_it_is_ready)
{
    int notifications = listen_for_notifications();
    struct process *daemon =
        start_under_systemd("127.0.0.1:0", textf("--data-dir=%s", temp_file("plain", "")));
    ck_assert_int_eq(process_wait(daemon), 1);
    assert_lacks(process_errors(daemon), "listening on");
    ck_assert(!has_notification(notifications, 0));
}

/* systemd-analyze wants the program to exist, so the unit is pointed at the one just built. */
TEST(unit_passes_verification_and_is_hardened)
{
    const char *unit =
        process_output(RUN("sed", textf("s|=/.*/crierd |=%s |", build_path("broker/crierd")),
                           build_path("broker/daemon/systemd/crierd.service")));
    assert_contains(unit, "\nType=notify\n");
    assert_lacks(unit, "dir@");
    const char *path = temp_file("crierd.service", unit);

    struct process *verify = RUN("systemd-analyze", "verify", "--man=no", path);
    ck_assert_msg(verify->status == 0, "%s", process_errors(verify));
    assert_lacks(process_errors(verify), "crierd.service");
    struct process *score =
        RUN("systemd-analyze", "security", "--offline=yes", "--threshold=20", path);
    ck_assert_msg(score->status == 0, "%s%s", process_output(score), process_errors(score));
}

#endif
