/*
 * cmd_replay.c - crier replay: send a recording's messages again, at their own pace.
 *
 * Each is due at a fixed time after the first, so that one late message delays no other.
 * A header may come again: recordings joined by cat play one after another.
 */
#include "client/cli/recording.h"
#include "client/cli/send.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static double speed = 1;

struct player {
    struct lines lines;
    struct bus bus;
    bool has_header;
    double origin; /* Our clock at the recording's time 0; NAN until its first message. */
    uint64_t sent;
};

static json_object *member(json_object *line, const char *key, json_type type)
{
    json_object *value = json_object_object_get(line, key);
    return json_object_is_type(value, type) ? value : NULL;
}

static bool is_header(json_object *line)
{
    json_object *format = member(line, "format", json_type_string);
    return format != NULL && strcmp(json_object_get_string(format), RECORDING_FORMAT) == 0;
}

static bool play_header(struct player *player, json_object *line)
{
    json_object *version = json_object_object_get(line, "version");
    if (json_object_get_double(version) != RECORDING_VERSION)
        return lines_remark(&player->lines, "the recording has version %s, and this crier reads %d",
                            json_object_to_json_string(version), RECORDING_VERSION);
    player->has_header = true;
    player->origin = NAN;
    return true;
}

static bool wait_until_due(struct player *player, double time)
{
    if (speed == 0)
        return true;
    if (isnan(player->origin))
        player->origin = now() - time / speed;
    for (double left; (left = player->origin + time / speed - now()) > 0;) {
        if (!bus_step(&player->bus, left, NULL))
            return false;
        lines_show_progress(&player->lines, player->sent);
    }
    return true;
}

static bool play_message(struct player *player, json_object *line)
{
    json_object *topic = member(line, "topic", json_type_string);
    json_object *time = member(line, "time", json_type_double);
    if (time == NULL)
        time = member(line, "time", json_type_int);
    if (time == NULL || topic == NULL)
        return lines_remark(&player->lines,
                            "a message needs a \"time\" in seconds and a \"topic\"");

    const char *name = json_object_get_string(topic);
    bool has_nul = strlen(name) != (size_t)json_object_get_string_len(topic);
    const char *problem = has_nul ? "it has a control character" : crier_topic_problem(name);
    if (problem != NULL)
        return lines_remark(&player->lines, "'%.600s' is not a topic: %s", name, problem);
    if (!wait_until_due(player, json_object_get_double(time)) ||
        !send_line(&player->bus, &player->lines, name, json_object_object_get(line, "args")))
        return false;
    lines_show_progress(&player->lines, ++player->sent);
    return true;
}

static bool play_line(struct player *player, json_object *line)
{
    json_object *gap;
    if (is_header(line))
        return play_header(player, line);
    if (!player->has_header)
        return lines_remark(&player->lines, "a recording begins with {\"format\":\"%s\",...}",
                            RECORDING_FORMAT);
    if (!json_object_object_get_ex(line, "gap", &gap))
        return play_message(player, line);
    lines_remark(&player->lines, "the recording has a gap here; messages missing: %s",
                 gap != NULL ? json_object_to_json_string(gap) : "unknown");
    return true;
}

/* Returns false if something stopped it before the end of the file. */
static bool play(struct player *player)
{
    json_object *line;
    enum line_result result;
    while ((result = lines_take(&line, &player->lines, &player->bus)) == LINE_TAKEN) {
        bool played = play_line(player, line);
        json_object_put(line);
        if (!played)
            return false;
        player->lines.may_be_cut = true;
    }
    if (result == LINE_CUT)
        lines_remark(&player->lines,
                     "cut off in mid-line; replayed the %" PRIu64 " message%s before", player->sent,
                     plural(player->sent));
    if (result == LINE_END && !player->has_header)
        say("%s is empty, not a recording", player->lines.name);
    return result != LINE_FAILED && player->has_header;
}

static enum exit_status run(int count, char **operands)
{
    (void)count;
    struct player player = {.bus = {.name = "crier replay", .patience = SENDER_PATIENCE}};
    if (!lines_open(&player.lines, operands[0]))
        return EXIT_TROUBLE;
    bool is_whole = bus_open(&player.bus) && play(&player);
    lines_close(&player.lines);
    enum exit_status status = finish_sending(&player.bus, player.sent, is_whole);
    return status == EXIT_DONE && player.sent == 0 ? EXIT_NOTHING : status;
}

const struct command cmd_replay = {
    .name = "replay",
    .operands = "FILE",
    .least = 1,
    .most = 1,
    .summary = "Send a recording's messages again, at their own pace",
    .examples = "crier replay match.jsonl\n"
                "crier replay match.jsonl --speed 0.25        # in slow motion\n"
                "zcat night.jsonl.gz | crier replay - --speed 0\n",
    .flags =
        (const struct flag[]){
            {"speed", "X", "play X times as fast; 0 leaves out the pauses", .number = &speed,
             .most = 1e6},
            {0},
        },
    .run = run,
};
