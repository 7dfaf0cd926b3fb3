/*
 * linking.c - what libcrier-memory adds to a game's link, and what happens without it.
 */
#include "tests/support/support.h"

/* Returns the lines of nm's listing of the library that this awk program prints. */
static const char *list_symbols(const char *program)
{
    struct process *sh = RUN("sh", "-ec", "nm -g \"$0\" | awk \"$1\"",
                             build_path("client/memory/libcrier-memory.a"), program);
    ck_assert_int_eq(sh->status, 0);
    return process_output(sh);
}

TEST(every_name_that_the_library_defines_has_its_prefix)
{
    assert_contains(list_symbols("NF == 3 { print $3 }"), "crier_embedded_index_add\n");
    ck_assert_str_eq(list_symbols("NF == 3 && $3 !~ /^(crier_embedded_|__)/ { print $3 }"),
                     "crier_memory_enable\n");
}

TEST(the_library_needs_only_libcrier_and_the_memory_and_strings_of_c)
{
    ck_assert_str_eq(list_symbols("NF == 2 && $2 !~ /^(crier_embedded_|_|mem|str|v?snprintf$|"
                                  "(m|c|re)alloc$|free$|qsort$|bcmp$)/ { print $2 }"),
                     "crier_memory_register\n");
}

TEST(a_program_without_the_library_is_told_what_to_link)
{
    struct process *cli = RUN("client/cli/crier", "pub", "--server", "memory:", "score");
    ck_assert_int_ne(cli->status, 0);
    assert_contains(process_errors(cli), "link crier::memory");
}
