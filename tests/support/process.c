/*
 * process.c - running programs, and reading what they write.
 */
#include "tests/support/process.h"

#include "tests/support/deadline.h"
#include "tests/support/scratch.h"
#include "tests/support/spawn.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

struct process *process_start(const struct command *command)
{
    static unsigned started;
    struct process *process = scratch_alloc(sizeof(*process));
    const char *name = textf("%s-%u", basename(command->argv[0]), ++started);
    *process = (struct process){.status = -1, .input = -1, .output = -1, .name = name};
    process->output_path = temp_file(textf("%s.stdout", name), "");
    process->errors_path = temp_file(textf("%s.stderr", name), "");
    const char *input = temp_file(textf("%s.stdin", name), command->input ? command->input : "");

    spawn_start(process, command, input);
    return process;
}

struct process *process_run(const struct command *command)
{
    struct process *process = process_start(command);
    process_wait(process);
    return process;
}

const char *process_output(const struct process *process)
{
    return read_file(process->output_path, NULL);
}

const char *process_errors(const struct process *process)
{
    return read_file(process->errors_path, NULL);
}

static const char *find_line(const char *path, const char *text)
{
    FILE *file = fopen(path, "re");
    require(file != NULL, "%s: %s", path, strerror(errno));
    const char *found = NULL;
    char *line = NULL;
    size_t capacity = 0;
    while (found == NULL && getline(&line, &capacity, file) > 0) {
        const char *start = strstr(line, text);
        if (start != NULL && strchr(start, '\n') != NULL)
            found = textf("%.*s", (int)strcspn(start, "\n"), start);
    }
    free(line);
    fclose(file);
    return found;
}

static const char *await_line(struct process *process, const char *path, const char *text)
{
    for (double began = seconds_now();;) {
        bool was_running = process_is_running(process);
        const char *found = find_line(path, text);
        if (found != NULL)
            return found;
        require(was_running && keep_waiting(began), "%s (status %d) never wrote \"%s\", but:\n%s",
                process->name, process->status, text, read_file(path, NULL));
    }
}

const char *process_await_output(struct process *process, const char *text)
{
    return await_line(process, process->output_path, text);
}

const char *process_await_errors(struct process *process, const char *text)
{
    return await_line(process, process->errors_path, text);
}

void process_signal(struct process *process, int number)
{
    require(process_is_running(process), "%s has ended already, with status %d:\n%s", process->name,
            process->status, process_errors(process));
    spawn_signal(process, number);
}

bool process_is_running(struct process *process)
{
    if (process->status < 0)
        process->status = spawn_status(process);
    return process->status < 0;
}

int process_wait(struct process *process)
{
    for (double began = seconds_now(); process_is_running(process);)
        require(keep_waiting(began), "%s does not end:\n%s", process->name,
                process_errors(process));
    return process->status;
}

int process_end(struct process *process, int number)
{
    process_signal(process, number);
    return process_wait(process);
}

size_t process_memory(const struct process *process)
{
    const char *line = find_line(textf("/proc/%d/status", process->pid), "VmRSS:");
    require(line != NULL, "%s is gone", process->name);
    return strtoul(line + strlen("VmRSS:"), NULL, 10) * 1024;
}
