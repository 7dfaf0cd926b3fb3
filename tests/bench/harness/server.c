/*
 * server.c - starting, watching and stopping a broker's process.
 */
#include "tests/bench/harness/server.h"

#include "tests/bench/generator/dialect.h"
#include "tests/bench/harness/throttle.h"

#include <arpa/inet.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define START_TIMEOUT (60 * SECOND)

enum {
    USUAL_TIMER_SLACK_NS = 50000
};

static LIST_HEAD(, server) running;

static struct sockaddr_in loopback(uint16_t port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

/* The socket stays bound, so nobody else gets the port. SO_REUSEADDR lets a server bind it. */
static uint16_t reserve_port(void)
{
    struct sockaddr_in address = loopback(0);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (bind(fd, (struct sockaddr *)&address, sizeof(address)) != 0 ||
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof(address)}) != 0)
        fail("no free port: %s", strerror(errno));
    return ntohs(address.sin_port);
}

int server_connect(uint16_t port)
{
    struct sockaddr_in address = loopback(port);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof(address)) != 0) {
        close(fd);
        return -1;
    }
    return fd;
}

static const char *program_of(const struct broker *broker)
{
    return broker->program != NULL ? broker->program : settings.crierd;
}

static _Noreturn void exec_server(const char *command)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_TIMERSLACK, USUAL_TIMER_SLACK_NS);
    pin_to_core(settings.broker_core);
    throttle_give_way();
    execl("/bin/sh", "sh", "-c", command, NULL);
    _exit(EXIT_FAILURE);
}

static _Noreturn void fail_with_log(const struct server *server)
{
    char line[200] = "";
    FILE *log = fopen(LOG_FILE, "r");
    while (log != NULL && fgets(line, sizeof(line), log) != NULL)
        line[strcspn(line, "\n")] = '\0';
    fail("%s did not start: %s", server->entrant->broker->name, line);
}

static void await_listener(const struct server *server, uint16_t port)
{
    int64_t deadline = now() + START_TIMEOUT;
    int fd;
    while ((fd = server_connect(port)) < 0) {
        if (waitpid(server->pid, NULL, WNOHANG) != 0 || now() > deadline)
            fail_with_log(server);
        usleep(2000);
    }
    close(fd);
}

void server_start(struct server *server)
{
    const struct broker *broker = server->entrant->broker;
    server->port = reserve_port();
    server->subscriber_port = broker->dialect->one_way ? reserve_port() : server->port;
    server->tls_port = server->tls ? reserve_port() : 0;
    char *command = text_of("exec %s %s </dev/null >>" LOG_FILE " 2>&1", program_of(broker),
                            broker->arguments(server));
    server->pid = fork();
    if (server->pid == 0)
        exec_server(command);
    free(command);
    if (server->pid < 0 || clock_getcpuclockid(server->pid, &server->cpu_clock) != 0)
        fail_with_log(server);
    LIST_INSERT_HEAD(&running, server, in_running);
    await_listener(server, server->subscriber_port);
}

void server_stop(struct server *server)
{
    int status;
    if (kill(server->pid, SIGTERM) != 0 || waitpid(server->pid, &status, 0) < 0 || status != 0)
        fail("%s did not stop cleanly", server->entrant->broker->name);
    LIST_REMOVE(server, in_running);
}

void server_kill(struct server *server)
{
    kill(server->pid, SIGKILL);
    waitpid(server->pid, NULL, 0);
    LIST_REMOVE(server, in_running);
}

void server_stop_ours(void)
{
    closefrom(STDERR_FILENO + 1);
    for (struct server *server = LIST_FIRST(&running), *next; server != NULL; server = next) {
        next = LIST_NEXT(server, in_running);
        if (server->entrant->broker->kind == BROKER_OURS)
            server_stop(server);
    }
}

int64_t server_cpu(const struct server *server)
{
    return read_clock(server->cpu_clock);
}

/* smaps_rollup counts the pages, whereas statm only estimates them. */
double server_resident_bytes(const struct server *server)
{
    char line[200];
    snprintf(line, sizeof(line), "/proc/%d/smaps_rollup", server->pid);
    FILE *file = fopen(line, "r");
    while (file != NULL && fgets(line, sizeof(line), file) != NULL) {
        if (span_starts_with(span_of(line), span_of("Rss:"))) {
            fclose(file);
            return 1024 * strtod(line + strlen("Rss:"), NULL);
        }
    }
    fail("cannot read the memory of %s", server->entrant->broker->name);
}

bool broker_version(char *out, size_t capacity, const struct broker *broker)
{
    char *command = text_of("%s %s 2>/dev/null | grep -Eom1 '[0-9]+(\\.[0-9]+)+'",
                            program_of(broker), broker->version_option);
    FILE *pipe = popen(command, "r");
    free(command);
    if (pipe == NULL)
        return false;
    bool found = fgets(out, (int)capacity, pipe) != NULL;
    if (found)
        out[strcspn(out, "\n")] = '\0';
    pclose(pipe);
    return found;
}
