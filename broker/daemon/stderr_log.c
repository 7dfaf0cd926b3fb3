/*
 * stderr_log.c - the daemon's log.
 *
 * A line holds peers' text, so it is made plain before it is written. It is one write of less than
 * PIPE_BUF, made only when there is room: a reader that has stalled must not stall the games.
 */
#include "broker/daemon/stderr_log.h"

#include "broker/core/container.h"
#include "proto/text.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_LINE = 1200,
    BURST_LINES = 1000,
    LINES_A_SECOND = 10,
};

static const struct {
    const char *name;
    int priority;
} levels[] = {
    [LOG_LEVEL_ERROR] = {"error", LOG_ERR},
    [LOG_LEVEL_WARNING] = {"warning", LOG_WARNING},
    [LOG_LEVEL_INFO] = {"info", LOG_INFO},
    [LOG_LEVEL_DEBUG] = {"debug", LOG_DEBUG},
};

/* libevent's hook takes no context. */
static struct logger *libevent_logger;

const char *log_level_name(enum log_level level)
{
    return levels[level].name;
}

/* The journal adds the time itself, and takes the level from a prefix. Returns the length. */
static size_t begin_line(char *line, const struct stderr_log *log, enum log_level level)
{
    if (log->to_journal)
        return (size_t)snprintf(line, MAX_LINE, "<%d>", levels[level].priority);
    struct timespec now;
    struct tm utc;
    clock_gettime(CLOCK_REALTIME, &now);
    size_t length = strftime(line, MAX_LINE, "%FT%T", gmtime_r(&now.tv_sec, &utc));
    return length + (size_t)snprintf(line + length, MAX_LINE - length,
                                     ".%03ldZ %s: ", now.tv_nsec / 1000000, levels[level].name);
}

static bool print(const struct stderr_log *log, enum log_level level, const char *text)
{
    char line[MAX_LINE];
    size_t length = begin_line(line, log, level);
    crier_text_copy(line + length, sizeof(line) - length, span_of(text));
    length = strlen(line);
    line[length++] = '\n';

    struct pollfd room = {.fd = STDERR_FILENO, .events = POLLOUT};
    return poll(&room, 1, 0) == 1 && write(STDERR_FILENO, line, length) == (ssize_t)length;
}

__attribute__((format(printf, 3, 0))) static void
print_or_count(struct stderr_log *log, enum log_level level, const char *format, va_list args)
{
    int saved_errno = errno;
    char text[MAX_LINE];
    vsnprintf(text, sizeof(text), format, args);
    if (!print(log, level, text))
        log->allowances[level].suppressed++;
    errno = saved_errno;
}

/* The tick runs only while it has work, so that an idle broker sleeps. */
static void start_tick(struct stderr_log *log)
{
    if (log->tick != NULL && !evtimer_pending(log->tick, NULL))
        evtimer_add(log->tick, &(struct timeval){.tv_sec = 1});
}

__attribute__((format(printf, 3, 0))) static void
write_filtered(struct logger *logger, enum log_level level, const char *format, va_list args)
{
    struct stderr_log *log = CONTAINER_OF(logger, struct stderr_log, logger);
    if (level > log->level)
        return;
    struct log_allowance *allowance = &log->allowances[level];
    if (allowance->spent < BURST_LINES) {
        allowance->spent++;
        print_or_count(log, level, format, args);
    } else {
        allowance->suppressed++;
    }
    start_tick(log);
}

__attribute__((format(printf, 3, 0))) static void
write_unfiltered(struct logger *logger, enum log_level level, const char *format, va_list args)
{
    struct stderr_log *log = CONTAINER_OF(logger, struct stderr_log, unfiltered);
    print_or_count(log, level, format, args);
    start_tick(log);
}

static void report_suppressed(struct stderr_log *log, enum log_level level)
{
    struct log_allowance *allowance = &log->allowances[level];
    if (allowance->suppressed == 0)
        return;
    char text[64];
    snprintf(text, sizeof(text), "lines suppressed at this level: %" PRIu64, allowance->suppressed);
    if (print(log, level, text))
        allowance->suppressed = 0;
}

static void on_tick(evutil_socket_t fd, short events, void *context)
{
    (void)fd, (void)events;
    struct stderr_log *log = context;
    for (enum log_level level = LOG_LEVEL_ERROR; level <= LOG_LEVEL_DEBUG; level++) {
        struct log_allowance *allowance = &log->allowances[level];
        report_suppressed(log, level);
        allowance->spent -= MIN(allowance->spent, LINES_A_SECOND);
        if (allowance->spent > 0 || allowance->suppressed > 0)
            start_tick(log);
    }
}

static void on_libevent_message(int severity, const char *message)
{
    log_line(libevent_logger, severity == EVENT_LOG_ERR ? LOG_LEVEL_ERROR : LOG_LEVEL_WARNING,
             "libevent: %s", message);
}

/* See JOURNAL_STREAM in systemd.exec(5): being set is not enough, as children inherit it. */
static bool stderr_is_journal(void)
{
    const char *journal = getenv("JOURNAL_STREAM");
    struct stat file;
    if (journal == NULL || fstat(STDERR_FILENO, &file) != 0)
        return false;
    char ours[48];
    snprintf(ours, sizeof(ours), "%ju:%ju", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
    return strcmp(journal, ours) == 0;
}

void stderr_log_init(struct stderr_log *log, enum log_level level)
{
    *log = (struct stderr_log){
        .logger.write = write_filtered,
        .unfiltered.write = write_unfiltered,
        .level = level,
        .to_journal = stderr_is_journal(),
    };
}

bool stderr_log_attach(struct stderr_log *log, struct event_base *loop)
{
    libevent_logger = &log->logger;
    event_set_log_callback(on_libevent_message);
    log->tick = evtimer_new(loop, on_tick, log);
    return log->tick != NULL;
}

void stderr_log_detach(struct stderr_log *log)
{
    for (enum log_level level = LOG_LEVEL_ERROR; level <= LOG_LEVEL_DEBUG; level++)
        report_suppressed(log, level);
    event_set_log_callback(NULL);
    libevent_logger = NULL;
    if (log->tick != NULL)
        event_free(log->tick);
    log->tick = NULL;
}
