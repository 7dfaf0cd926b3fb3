/*
 * main.c - the crier-patrol program, which gives the game a clock, signal handling and a window.
 */
#include "app.h"
#include "options.h"
#include "system/system.h"
#include "window/window.h"

static void run_game(struct game *game, struct window *window, bool is_fast)
{
    double then = system_now();
    while (!game->has_ended && !system_is_interrupted()) {
        double next_frame = crier_loop_timeout(game->loop);
        if (!is_fast)
            system_sleep(next_frame);
        if (window != NULL && !window_read_keys(window, &game->input))
            return;

        double now = system_now();
        if (game_advance(game, is_fast ? next_frame : now - then, now) > 0 && window != NULL)
            window_show(window, game);
        then = now;
    }
}

static void explain_failure(int error, const struct room_address *address)
{
    const char *problem = error == CRIER_ETLS ? crier_ca_file_problem(address->ca_file) : NULL;
    if (problem != NULL)
        print_error("%s: %s", address->ca_file, problem);
    else
        print_error("%s", crier_strerror(error));
}

int main(int argc, char **argv)
{
    static struct game game;
    struct options options;
    system_prepare_streams();
    options_parse(&options, argc, argv);
    system_catch_interrupts();

    struct window *window = NULL;
    if (!options.is_headless || options.screenshot != NULL) {
        window = window_open(!options.is_headless);
        if (window == NULL)
            return EXIT_FAILURE;
    }

    int status = EXIT_SUCCESS;
    int rc = game_open(&game, &options.settings, system_now());
    if (rc == 0) {
        run_game(&game, options.is_headless ? NULL : window, options.is_fast);
        /* Deliver the last frame's messages, so that the screenshot shows them. */
        crier_poll(game.room.client, 0);
        rc = game.error;
    }
    if (rc == 0 && options.screenshot != NULL && !window_save(window, &game, options.screenshot))
        status = EXIT_FAILURE;
    window_close(window);
    game_close(&game);

    if (rc < 0) {
        explain_failure(rc, &options.settings.address);
        return EXIT_FAILURE;
    }
    if (options.is_headless || options.settings.rounds > 0)
        scoreboard_print(&game.room.board, stdout);
    return status;
}
