/*
 * trial.c - the process and folder of one run.
 *
 * The trial leads a process group, which its servers join. Whatever becomes of the trial, ending
 * that group leaves nothing behind.
 */
#include "tests/bench/harness/trial.h"

#include <err.h>
#include <ftw.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SPARE_SECONDS = 180 /* How long a trial may take, besides its timed part. */
};

struct settings settings;

static struct outcome *outcome; /* The trial shares this with its parent. */

void report(const char *name, enum unit unit, double value)
{
    if (outcome->count == MAX_FIGURES)
        fail("more than %d figures", MAX_FIGURES);
    outcome->figures[outcome->count++] = (struct figure){name, unit, value};
}

void report_point(unsigned players, double age)
{
    if (outcome->point_count == MAX_POINTS)
        fail("more than %d points", MAX_POINTS);
    outcome->points[outcome->point_count++] = (struct point){players, age};
}

void report_generator_bound(void)
{
    outcome->generator_bound = true;
}

void fail(const char *format, ...)
{
    static pthread_mutex_t first_failure = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&first_failure);
    va_list arguments;
    va_start(arguments, format);
    if (outcome == NULL)
        verrx(2, format, arguments);
    vsnprintf(outcome->failure, sizeof(outcome->failure), format, arguments);
    va_end(arguments);
    _exit(EXIT_FAILURE);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (memory == NULL)
        fail("out of memory");
    return memory;
}

char *text_of(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        fail("out of memory");
    va_end(arguments);
    return text;
}

void write_text_file(const char *path, char *text)
{
    FILE *file = fopen(path, "w");
    if (file == NULL || fputs(text, file) < 0 || fclose(file) != 0)
        fail("cannot write %s", path);
    free(text);
}

void pin_to_core(int core)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET((size_t)core, &cores);
    if (sched_setaffinity(0, sizeof(cores), &cores) != 0)
        fail("cannot move to core %d", core);
}

static void enter_trial(const char *folder)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_TIMERSLACK, 1); /* The default would make each paced message 50 µs late. */
    alarm((unsigned)(SPARE_SECONDS + 80 * settings.duration / SECOND));
    pin_to_core(settings.generator_core);
    if (chdir(folder) != 0)
        fail("cannot enter %s", folder);
}

/* `signals` are blocked. Returns the one that asks us to stop, or 0 when the trial has ended. */
static int await_end(int *status, pid_t trial, const sigset_t *signals)
{
    int signal = SIGCHLD;
    while (signal == SIGCHLD && waitpid(trial, status, WNOHANG) == 0)
        sigwait(signals, &signal);
    kill(-trial, SIGKILL);
    while (waitpid(-trial, NULL, 0) > 0)
        continue;
    return signal == SIGCHLD ? 0 : signal;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void keep_log(const char *folder)
{
    char *path = text_of("%s/" LOG_FILE, folder);
    rename(path, LOG_FILE);
    free(path);
}

static struct outcome take_outcome(int status)
{
    struct outcome result = *outcome;
    munmap(outcome, sizeof(*outcome));
    outcome = NULL;
    if (status != 0 && result.failure[0] == '\0')
        snprintf(result.failure, sizeof(result.failure), "the generator ended: %s",
                 WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "see its output");
    if (status != 0)
        result.count = 0;
    return result;
}

struct outcome trial_run(void (*run)(const void *), const void *argument)
{
    sigset_t signals, before;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, &before);
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* This lets us wait for the trial's servers. */

    char folder[] = "trial-XXXXXX";
    outcome =
        mmap(NULL, sizeof(*outcome), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t trial = outcome != MAP_FAILED && mkdtemp(folder) != NULL ? fork() : -1;
    if (trial < 0)
        err(2, "cannot start a run");
    if (trial == 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        enter_trial(folder);
        run(argument);
        _exit(EXIT_SUCCESS);
    }
    setpgid(trial, trial);

    int status = 0, signal = await_end(&status, trial, &signals);
    if (status != 0)
        keep_log(folder);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (signal != 0)
        exit(128 + signal);
    return take_outcome(status);
}
