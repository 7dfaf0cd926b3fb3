EXTRA_PROGRAMS += tests/bench/bench-coroutines
tests_bench_bench_coroutines_SOURCES = tests/bench/coroutines.c
tests_bench_bench_coroutines_LDADD = client/kit/libcrier-kit.la
