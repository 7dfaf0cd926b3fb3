/*
 * cmd_record.c - crier record: write messages to a file, with their times.
 *
 * The file is flushed after each batch, so even a recorder that is killed leaves nearly all.
 */
#include "client/cli/recording.h"
#include "client/cli/say.h"
#include "client/cli/spelling.h"
#include "client/cli/watch.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static void add_string(json_object *object, const char *key, const char *text)
{
    json_object_object_add(object, key, must(json_object_new_string(text)));
}

static void write_header(const struct watch *watch)
{
    char started[32];
    time_t wall_clock = time(NULL);
    strftime(started, sizeof(started), "%FT%TZ", gmtime(&wall_clock));
    json_object *patterns = must(json_object_new_array());
    for (int i = 0; i < watch->pattern_count; i++)
        json_object_array_add(patterns, must(json_object_new_string(watch->patterns[i])));

    json_object *header = must(json_object_new_object());
    add_string(header, "format", RECORDING_FORMAT);
    json_object_object_add(header, "version", must(json_object_new_int(RECORDING_VERSION)));
    add_string(header, "started", started);
    json_object_object_add(header, "patterns", patterns);
    spelt_print(watch->out, header);
}

static json_object *new_line(const struct watch *watch)
{
    char text[32];
    double time = now() - watch->began_at;
    snprintf(text, sizeof(text), "%.6f", time);
    json_object *line = must(json_object_new_object());
    json_object_object_add(line, "time", must(json_object_new_double_s(time, text)));
    return line;
}

static void write_message(struct watch *watch, const crier_message *message)
{
    json_object *line = new_line(watch);
    add_string(line, "topic", crier_message_topic(message));
    json_object_object_add(line, "args", spell_args(message, FOR_REPLAY));
    spelt_print(watch->out, line);
}

static void write_gap(struct watch *watch, int64_t count)
{
    json_object *line = new_line(watch);
    json_object_object_add(line, "gap", count < 0 ? NULL : must(json_object_new_int64(count)));
    spelt_print(watch->out, line);
}

/* Last night's match is never written over. Returns NULL after saying why. */
static FILE *create(const char *path)
{
    FILE *file = fopen(path, "a");
    struct stat status;
    if (file == NULL || fstat(fileno(file), &status) != 0)
        say("cannot write %s: %s", path, strerror(errno));
    else if (S_ISREG(status.st_mode) && status.st_size > 0)
        say("%s exists already; remove it, or choose another name", path);
    else
        return file;
    if (file != NULL)
        fclose(file);
    return NULL;
}

static enum exit_status run(int count, char **operands)
{
    bool to_stdout = strcmp(operands[0], "-") == 0;
    struct watch watch = {
        .patterns = operands + 1,
        .pattern_count = count - 1,
        .out_name = to_stdout ? "the output" : operands[0],
        .write_message = write_message,
        .write_gap = write_gap,
        .shows_progress = !to_stdout,
    };
    if (!watch_open(&watch, "crier record"))
        return EXIT_TROUBLE;
    watch.out = to_stdout ? stdout : create(operands[0]);
    if (watch.out == NULL)
        return bus_close(&watch.bus, EXIT_TROUBLE);

    write_header(&watch);
    enum exit_status status = watch_run(&watch);
    if (!to_stdout && fclose(watch.out) != 0 && !check_written(watch.out_name, errno))
        return EXIT_TROUBLE;
    if (!to_stdout && status != EXIT_TROUBLE && isatty(STDERR_FILENO))
        say("recorded %" PRIu64 " message%s in %s", watch.seen, plural(watch.seen), operands[0]);
    return status;
}

const struct command cmd_record = {
    .name = "record",
    .operands = "FILE PATTERN...",
    .least = 2,
    .most = ANY_NUMBER,
    .summary = "Write the messages that match to a file, with their times",
    .examples = "crier record match.jsonl 'patrol/lobby/#'\n"
                "crier record - '#' --timeout 3600 | gzip > night.jsonl.gz\n",
    .flags = watch_flags,
    .run = run,
};
