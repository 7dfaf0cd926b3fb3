# make bench-library               libcrier's rates, its polls, pacing, and the soak
# make bench-library ONLY=soak     those whose names contain the word
EXTRA_PROGRAMS += tests/bench/bench-library
tests_bench_bench_library_SOURCES = \
	tests/bench/library/delay.c tests/bench/library/delay.h \
	tests/bench/library/pacing.c \
	tests/bench/library/polls.c \
	tests/bench/library/rates.c \
	tests/bench/library/soak.c \
	tests/bench/library/traffic.c tests/bench/library/traffic.h
# The shared library does not export the pacer, whose lead is printed.
tests_bench_bench_library_LDADD = client/lib/libcrier.la client/lib/session/pacer.lo $(SUPPORT_LIBS)

bench-library: tests/bench/bench-library$(EXEEXT) broker/crierd$(EXEEXT)
	@JOBS=1 tests/bench/bench-library
