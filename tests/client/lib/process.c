/*
 * process.c - the library as a guest in a POSIX process: forks, signals and descriptors.
 */
#include "tests/client/lib/stage.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static int exit_status_of(pid_t child)
{
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFEXITED(status));
    return WEXITSTATUS(status);
}

TEST(a_forked_child_that_closes_the_client_leaves_the_connection_to_its_parent)
{
    struct stage *stage = stage_begin(STAGE());
    struct player *ann = stage->player;
    crier_dispatch(ann->client, "t", CRIER_ARGS(1));
    crier_pull(ann->client, "t", 0, hear_reply, ear_new(ann, "reply"));
    pid_t child = fork();
    if (child == 0) {
        int unsent = crier_close(ann->client, WAIT_LIMIT);
        bool ran_callback = ann->log[0] != '\0' || ann->told[CRIER_ERROR].times > 0;
        _exit(ran_callback ? 99 : unsent);
    }
    ck_assert_int_eq(exit_status_of(child), 2);
    ck_assert(!peer_has_input(stage->broker, 0));

    stage_expect(stage, "[4, 0, 't', [1]]");
    stage_expect(stage, "[6, '...', 't', {}]");
    peer_send(stage->broker, "[67, 0]");
    struct pollfd waiter = {crier_fd(ann->client), POLLIN, 0};
    ck_assert_int_eq(poll(&waiter, 1, WAIT_LIMIT * 1000), 1);
    stage_close(stage);
}

TEST(a_forked_child_that_sends_takes_the_client_over_as_a_daemon_does)
{
    struct crierd *broker = CRIERD(NULL);
    struct player *ann = PLAYER(broker->address), *bob = PLAYER(broker->address);
    listen_to(bob, "t", "bob", 0);
    assert_heard(bob, "");
    pid_t child = fork();
    if (child == 0) {
        crier_dispatch(ann->client, "t", CRIER_ARGS(1));
        _exit(crier_close(ann->client, WAIT_LIMIT));
    }
    ck_assert_int_eq(exit_status_of(child), 0);
    assert_heard(bob, "bob t [1]\n");
    crier_close(ann->client, 0);
    player_close(bob);
    crierd_stop(broker);
}

static bool is_any_standard_stream_open(void)
{
    return fcntl(0, F_GETFD) >= 0 || fcntl(1, F_GETFD) >= 0 || fcntl(2, F_GETFD) >= 0;
}

/* The address is a name, so that the lookup's descriptors are made too. */
TEST(no_descriptor_takes_the_place_of_a_closed_standard_stream)
{
    struct crierd *broker = CRIERD(NULL);
    int saved[3];
    for (int fd = 0; fd < 3; fd++)
        saved[fd] = fcntl(fd, F_DUPFD_CLOEXEC, 3);
    for (int fd = 0; fd < 3; fd++)
        close(fd);

    bool took_one = false;
    struct player *ann = OFFLINE_PLAYER(textf("localhost:%d", broker->port));
    for (double began = seconds_now(); !crier_is_connected(ann->client) && keep_waiting(began);) {
        crier_poll(ann->client, 0);
        took_one |= is_any_standard_stream_open();
    }
    ck_assert(crier_is_connected(ann->client) && !took_one);
    player_close(ann);
    for (int fd = 0; fd < 3; fd++)
        dup2(saved[fd], fd);
    crierd_stop(broker);
}

static void do_nothing(int number)
{
    (void)number;
}

TEST(a_signal_ends_a_wait_but_not_a_sync)
{
    struct stage *stage = stage_begin(STAGE());
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL);
    ck_assert_int_eq(crier_wait(stage->client, CRIER_FOREVER), 0);
    ck_assert_int_eq(crier_sync(stage->client, 0.05), CRIER_ETIMEDOUT);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    stage_close(stage);
}

TEST_EACH(running_out_of_descriptors_is_an_error_and_service_returns, 2)
{
    struct crierd *broker = CRIERD(NULL);
    struct player *ann = OFFLINE_PLAYER(_i ? textf("localhost:%d", broker->port) : broker->address);
    struct rlimit normal;
    getrlimit(RLIMIT_NOFILE, &normal);
    int lowest_free = dup(0);
    close(lowest_free);

    crier *client;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)lowest_free, normal.rlim_max});
    require(crier_open(&client, "localhost", NULL) == CRIER_ESYSTEM, "crier_open did not fail");
    play_until(ann, ann->told[CRIER_DISCONNECTED].times > 0);
    setrlimit(RLIMIT_NOFILE, &normal);
    assert_contains(ann->told[CRIER_DISCONNECTED].text, strerror(EMFILE));
    player_close(player_connect(ann));
    crierd_stop(broker);
}
