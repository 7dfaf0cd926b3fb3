/*
 * spawn.c - starting, signalling and measuring a process on Linux.
 */
#include "tests/support/spawn.h"

#include "tests/support/runner.h"
#include "tests/support/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* musl has neither this flag nor close_range(). */
#ifndef CLOSE_RANGE_CLOEXEC
#define CLOSE_RANGE_CLOEXEC (1U << 2)
#endif

static int open_file(const char *path, int flags)
{
    int fd = open(path, flags | O_CLOEXEC, 0600);
    require(fd >= 0, "%s: %s", path, strerror(errno));
    return fd;
}

/* Returns the child's end. */
static int open_pipe(int *ours, bool child_reads)
{
    int ends[2];
    require(pipe2(ends, O_CLOEXEC) == 0, "pipe: %s", strerror(errno));
    *ours = ends[child_reads];
    return ends[!child_reads];
}

static void set_environment(const char *const *changes)
{
    for (char **entry = environ; *entry != NULL;) {
        if (strncmp(*entry, "CRIER_", strlen("CRIER_")) == 0 ||
            strncmp(*entry, "CRIERD_", strlen("CRIERD_")) == 0) {
            unsetenv(textf("%.*s", (int)strcspn(*entry, "="), *entry));
            entry = environ;
        } else {
            entry++;
        }
    }
    for (; changes != NULL && *changes != NULL; changes++) {
        if (strchr(*changes, '=') != NULL)
            putenv((char *)*changes);
        else
            unsetenv(*changes);
    }
}

static _Noreturn void exec_command(const struct command *command, const int streams[3])
{
    const char *program = command->argv[0];
    if (program[0] != '/' && strchr(program, '/') != NULL)
        program = build_path(program);

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int number = 1; number < SIGSYS; number++)
        signal(number, SIG_DFL); /* The program would inherit ignored signals. */
    for (int fd = 0; fd < 3; fd++)
        dup2(streams[fd], fd);
    syscall(SYS_close_range, 3, ~0U, CLOSE_RANGE_CLOEXEC);
    set_environment(command->env);
    if (command->prepare != NULL)
        command->prepare(command->context);
    if (command->directory == NULL || chdir(command->directory) == 0)
        execvp(program, (char *const *)command->argv);
    perror(program);
    _exit(127);
}

void spawn_start(struct process *process, const struct command *command, const char *input)
{
    int streams[3] = {
        command->piped_input ? open_pipe(&process->input, true) : open_file(input, O_RDONLY),
        command->piped_output ? open_pipe(&process->output, false)
                              : open_file(process->output_path, O_WRONLY | O_APPEND),
        open_file(process->errors_path, O_WRONLY | O_APPEND),
    };
    process->pid = fork();
    require(process->pid >= 0, "fork: %s", strerror(errno));
    if (process->pid == 0)
        exec_command(command, streams);
    for (int i = 0; i < 3; i++)
        close(streams[i]);
}

void spawn_signal(const struct process *process, int number)
{
    kill(process->pid, number);
    if (number == SIGSTOP)
        waitid(P_PID, (id_t)process->pid, &(siginfo_t){0}, WSTOPPED | WEXITED | WNOWAIT);
}

int spawn_status(const struct process *process)
{
    int status;
    if (waitpid(process->pid, &status, WNOHANG) != process->pid)
        return -1;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void process_write(struct process *process, const char *text)
{
    require(dprintf(process->input, "%s", text) >= 0, "%s: %s", process->name, strerror(errno));
}

double process_cpu_seconds(const struct process *process)
{
    clockid_t clock;
    struct timespec used;
    require(clock_getcpuclockid(process->pid, &clock) == 0 && clock_gettime(clock, &used) == 0,
            "%s is gone", process->name);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}
