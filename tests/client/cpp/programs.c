/*
 * programs.c - the game of 30 lines, which is built without exceptions, and the manual's examples.
 */
#include "tests/support/support.h"

#define GAME "tests/client/cpp/game"
#define TRANSCRIPT "score ann 12\ngameover ann\n"

TEST(the_game_plays_alone_in_memory)
{
    struct process *game = RUN(GAME, "memory:");
    ck_assert_int_eq(game->status, 0);
    ck_assert_str_eq(process_output(game), TRANSCRIPT);
}

TEST(the_game_plays_with_another_process)
{
    struct crierd *broker = CRIERD(NULL);
    struct process *player = START(GAME, broker->address, "player");
    process_await_output(player, "score");
    ck_assert(process_is_running(player));
    struct process *judge = RUN(GAME, broker->address, "judge");
    ck_assert_int_eq(judge->status, 0);
    ck_assert_int_eq(process_wait(player), 0);
    ck_assert_str_eq(process_output(judge), TRANSCRIPT);
    ck_assert_str_eq(process_output(player), TRANSCRIPT);
    crierd_stop(broker);
}

TEST(the_examples_in_the_manual_compile_without_exceptions)
{
    const char *script =
        "text=$(sed -n '/^.Sh EXAMPLES/,${/^.Bd/,/^.Ed/{/^[.]/!p}}' \"$0\"); echo \"$text\"; "
        "echo \"$text\" | "
        "${CXX:-c++} -std=c++17 -fno-exceptions -pedantic-errors -Wall -Wextra -Werror "
        "-fsyntax-only -I\"$1\" -x c++ -";
    struct process *sh =
        RUN("sh", "-ec", script, source_path("man/crier-cpp.3"), source_path("client/lib"));
    ck_assert_msg(sh->status == 0, "%s", process_errors(sh));
    assert_contains(process_output(sh), "int main");
}
