/*
 * cmd_top.c - crier top: sample the broker again and again, and obey the keys.
 *
 * It subscribes to nothing, so it changes no count that it shows, and costs the broker the same
 * however heavy the traffic. No sample is waited for: the keys work while the broker does not.
 */
#include "client/cli/say.h"
#include "client/cli/top.h"

#include <curses.h>
#include <math.h>
#include <unistd.h>

#define SLOW_ANSWER 2.0 /* Seconds after which the figures are called stale. */

static double interval = 1;

struct top {
    struct bus bus;
    const char *match;
    struct sample next;
    bool is_sampling;
    bool has_missed; /* Something came between the last sample and the next. */
    double asked_at;
    struct trends trends;
    struct view view;
};

static void begin_sample(struct top *top)
{
    /* Clients first, or the other answers would show as a backlog of our own. */
    listing_request(&top->next.clients, &top->bus, "clients", NULL);
    listing_request(&top->next.broker, &top->bus, "broker", NULL);
    listing_request(&top->next.topics, &top->bus, "topics", top->match);
    top->is_sampling = true;
    top->asked_at = now();
}

/* Returns whether a new sample has come in. One that was lost with the broker is just missed. */
static bool end_sample(struct top *top)
{
    struct sample *next = &top->next;
    if (next->broker.is_pending || next->topics.is_pending || next->clients.is_pending)
        return false;
    top->is_sampling = false;
    bool is_whole = next->broker.count > 0 && next->topics.result >= 0 && next->clients.result >= 0;
    if (is_whole) {
        next->taken_at = now();
        trends_update(&top->trends, next, !top->has_missed);
    }
    top->has_missed = !is_whole;
    return is_whole;
}

/* Returns whether there is anything new to show. */
static bool keep_sampling(struct top *top)
{
    bool has_news = top->is_sampling && end_sample(top);
    if (!top->is_sampling && !top->bus.is_lost && now() >= top->asked_at + interval)
        begin_sample(top);
    top->has_missed |= top->bus.is_lost;

    const char *notice = NULL;
    if (top->bus.is_lost)
        notice = "the broker is gone; trying again";
    else if (top->is_sampling && now() > top->asked_at + SLOW_ANSWER)
        notice = "the broker is not answering";
    has_news |= notice != top->view.notice;
    top->view.notice = notice;
    return has_news;
}

static bool step(struct top *top, struct pollfd *keyboard)
{
    bool is_idle = !top->is_sampling && !top->bus.is_lost;
    return bus_step(&top->bus, is_idle ? top->asked_at + interval - now() : INFINITY, keyboard);
}

static void obey(struct view *view, int key)
{
    if (key == 's')
        *view = (struct view){.sort = (view->sort + 1) % FIGURE_COUNT, .notice = view->notice};
    else if (key == 'r')
        view->reversed = !view->reversed;
    else if (key == KEY_DOWN || key == KEY_UP)
        view->scroll += key == KEY_DOWN ? 1 : -1;
    else if (key == KEY_NPAGE || key == KEY_PPAGE)
        view->scroll += (key == KEY_NPAGE ? LINES : -LINES) / 2;
}

static void show_until_quit(struct top *top)
{
    struct pollfd keyboard = {.fd = STDIN_FILENO, .events = POLLIN};
    screen_draw(&top->view, &top->trends);
    while (step(top, &keyboard) && (keyboard.revents & ~POLLIN) == 0) {
        bool has_changed = keep_sampling(top);
        if (top->bus.failed)
            return;
        for (int key; (key = getch()) != ERR; has_changed = true) { /* A resize is a key too. */
            if (key == 'q')
                return;
            obey(&top->view, key);
        }
        if (has_changed)
            screen_draw(&top->view, &top->trends);
    }
}

static void leave_screen(void)
{
    before_saying = NULL;
    if (!isendwin())
        endwin();
}

static bool show(struct top *top)
{
    if (newterm(NULL, stdout, stdin) == NULL) {
        say("ncurses does not know this terminal; is TERM right?");
        return false;
    }
    before_saying = leave_screen;
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    show_until_quit(top);
    leave_screen();
    return true;
}

static bool await_first_sample(struct top *top)
{
    while (!keep_sampling(top) || top->trends.topics == NULL) {
        if (!step(top, NULL))
            return false;
    }
    return true;
}

static enum exit_status run(int count, char **operands)
{
    struct top top = {
        .bus = {.name = "crier top", .patience = INFINITY, .is_silent = true},
        .match = count > 0 ? operands[0] : NULL,
        .has_missed = true,
        .asked_at = -INFINITY,
        .view.sort = MESSAGE_RATE,
    };
    if (top.match != NULL && !check_pattern(top.match))
        return EXIT_TROUBLE;
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) {
        say("top needs a terminal; topics, clients and stats print the same figures once");
        return EXIT_TROUBLE;
    }
    bool shown = bus_open(&top.bus) && await_first_sample(&top);
    catch_interruptions(); /* Before ncurses would, which exits with no BYE. */
    shown = shown && show(&top);
    enum exit_status status = bus_close(&top.bus, shown ? EXIT_DONE : EXIT_TROUBLE);
    sample_clear(&top.next);
    trends_clear(&top.trends);
    return status;
}

const struct command cmd_top = {
    .name = "top",
    .operands = "[PATTERN]",
    .most = 1,
    .summary = "Show topics' rates and clients' backlogs, live",
    .examples = "crier top\n"
                "crier top 'patrol/lobby/#' --interval 0.25\n",
    .flags =
        (const struct flag[]){
            {"interval", "S", "look every S seconds (1)", .number = &interval, .least = 0.05,
             .most = 3600},
            {0},
        },
    .run = run,
};
