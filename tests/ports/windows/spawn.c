/*
 * spawn.c - starting and signalling Linux programs from a test that runs under Wine.
 *
 * Wine starts a Linux program but gives no handle for it. So a shell starts the program, and writes
 * its pid and its status to files in the current folder. run-test ends what is still running.
 */
#include "tests/support/spawn.h"

#include "tests/support/deadline.h"
#include "tests/support/scratch.h"

static void start_script(const char *script)
{
    static unsigned count;
    const char *path = textf("%u.sh", ++count);
    write_file(path, script, strlen(script));
    require(CreateProcessA("/bin/sh", textf("sh %s", path), NULL, NULL, FALSE, 0, NULL, NULL,
                           &(STARTUPINFOA){.cb = sizeof(STARTUPINFOA)}, &(PROCESS_INFORMATION){0}),
            "cannot start a shell: error %lu", GetLastError());
}

static const char *append_words(const char *line, const char *const *words)
{
    for (; words != NULL && *words != NULL; words++) {
        require(strchr(*words, '\'') == NULL, "cannot quote %s for the shell", *words);
        line = textf("%s '%s'", line, *words);
    }
    return line;
}

/* Returns -1 until the file has a whole line. */
static int read_number(const char *name, const char *extension)
{
    const char *path = textf("%s.%s", name, extension);
    const char *text = access(path, F_OK) == 0 ? read_file(path, NULL) : "";
    return strchr(text, '\n') != NULL ? (int)strtol(text, NULL, 10) : -1;
}

void spawn_start(struct process *process, const struct command *command, const char *input)
{
    require(!command->piped_input && !command->piped_output && command->prepare == NULL &&
                command->directory == NULL,
            "under Wine, a command has only arguments, an environment and input");
    const char *line = append_words("env", command->env);
    line =
        append_words(append_words(line, STRINGS(build_path(command->argv[0]))), command->argv + 1);
    start_script(textf("ln -s '%s' %s.stderr\n"
                       "%s <'%s' >>'%s' 2>>'%s' &\n"
                       "echo $! >%s.pid; wait $!; echo $? >%s.status\n",
                       process->errors_path, process->name, line, input, process->output_path,
                       process->errors_path, process->name, process->name));
    eventually((process->pid = read_number(process->name, "pid")) > 0);
}

void spawn_signal(const struct process *process, int number)
{
    static unsigned count;
    const char *name = textf("signal-%u", ++count);
    const char *await_stop = textf(
        "until grep -q '^State:.T' /proc/%d/status; do sleep 0.01; done\n", (int)process->pid);
    start_script(textf("kill -%d %d\n%secho 0 >%s.sent\n", number, (int)process->pid,
                       number == SIGSTOP ? await_stop : "", name));
    eventually(read_number(name, "sent") == 0);
}

int spawn_status(const struct process *process)
{
    return read_number(process->name, "status");
}
