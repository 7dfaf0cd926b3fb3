/*
 * interface.c - what a program's build sees: headers, symbols and the manual.
 */
#include "tests/client/lib/player.h"

#include <dlfcn.h>

static const char *shell(const char *script)
{
    struct process *sh = RUN("sh", "-ec", script);
    ck_assert_msg(sh->status == 0, "%s\n%s", script, process_errors(sh));
    return process_output(sh);
}

static const char *const languages[] = {
    "${CC:-cc} -std=c11 -x c",
    "${CXX:-c++} -std=c++11 -x c++",
};

static const char *compile(const char *language, const char *flags)
{
    return textf(
        "%s -pedantic-errors -Wall -Wextra -Wconversion -Werror -fsyntax-only %s -I'%s' '%s'",
        language, flags, source_path("client/lib"), source_path("tests/client/lib/user.c"));
}

TEST_EACH(the_headers_are_strict_c11_and_cxx_and_refuse_an_arg_of_no_known_type, 2)
{
    shell(compile(languages[_i], ""));
    shell(textf("! %s", compile(languages[_i], "-DSTRAY_POINTER")));
}

static const char *declared_functions(void)
{
    return shell(
        textf("cat '%s'/*.h | sed -n 's/^CRIER_API[^(]*[ *]\\(crier_[a-z_]*\\)(.*/\\1/p' | sort",
              source_path("client/lib/crier")));
}

TEST(the_shared_library_exports_the_declared_functions_and_nothing_else)
{
    const char *exported = shell(textf("nm -D --defined-only '%s' | awk '{ print $3 }' | sort",
                                       build_path("client/lib/.libs/libcrier.so")));
    assert_contains(exported, "crier_open\n");
    ck_assert_str_eq(exported, declared_functions());
}

/* The only variables are the list of brokers at memory:, what makes them, and their lock. */
TEST(the_static_library_defines_only_our_names_and_no_variable_of_a_client)
{
    const char *archive = build_path("client/lib/.libs/libcrier.a");
    assert_contains(shell(textf("nm -g --defined-only '%s'", archive)), " T crier_open\n");
    ck_assert_str_eq(
        shell(textf("nm -g --defined-only '%s' | awk 'NF == 3 && $3 !~ /^crier_/'", archive)), "");
    ck_assert_str_eq(shell(textf("objdump -t '%s' | awk '$3 == \"O\" && $4 ~ /^.(bss|data)$/ && "
                                 "$NF !~ /^(__|\\.|\\*)/ { print $NF }' | sort",
                                 archive)),
                     "brokers\nlock\nlock_once\nregistered\n");
}

TEST(the_library_calls_nothing_that_prints_exits_or_handles_a_signal)
{
    const char *used = shell(textf("nm -Du '%s'", build_path("client/lib/.libs/libcrier.so")));
    const char *const banned[] = {" printf", " fprintf",   " puts",   " fwrite", " perror", " exit",
                                  " signal", " sigaction", " syslog", " stderr", " stdout"};
    assert_contains(used, " sendmsg");
    for (size_t i = 0; i < COUNT_OF(banned); i++)
        assert_lacks(used, banned[i]);
}

TEST(the_shared_library_needs_only_the_c_library_and_openssl)
{
    const char *needed = shell(textf("objdump -p '%s' | awk '$1 == \"NEEDED\" { print $2 }'",
                                     build_path("client/lib/.libs/libcrier.so")));
    assert_contains(needed, "libssl.so");
    const char *allowed = "ld-.*|lib(c|m|pthread|ssl|crypto|asan|ubsan)[.]so.*";
    ck_assert_str_eq(shell(textf("printf %%s '%s' | grep -Evx '%s' || true", needed, allowed)), "");
}

TEST(the_manual_names_every_constant)
{
    const char *manual = read_file(source_path("man/crier.3"), NULL);
    char *names =
        textf("%s", shell(textf("sed -n 's/^    \\(CRIER_[A-Z_]*[A-Z]\\)[ ,].*/\\1/p' '%s'/*.h",
                                source_path("client/lib/crier"))));
    assert_contains(names, "CRIER_ENOMEM\n");
    for (const char *name; (name = strsep(&names, "\n"))[0] != '\0';)
        assert_contains(manual, name);
}

TEST(the_code_stays_loaded_for_a_thread_that_outlives_dlclose)
{
    const char *path = build_path("client/lib/.libs/libcrier.so");
    void *library = dlopen(path, RTLD_NOW);
    ck_assert_ptr_nonnull(library);
    dlclose(library);
    ck_assert_ptr_nonnull(dlopen(path, RTLD_NOW | RTLD_NOLOAD));
}
