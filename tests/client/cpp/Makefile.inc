check_PROGRAMS += tests/client/cpp/check tests/client/cpp/game
TESTS += tests/client/cpp/check

# The game also shows that the header works without exceptions and run-time types.
tests_client_cpp_game_SOURCES = tests/client/cpp/game.cpp
tests_client_cpp_game_CXXFLAGS = $(AM_CXXFLAGS) -fno-exceptions -fno-rtti
tests_client_cpp_game_LDADD = $(MEMORY_LIBS) client/lib/libcrier.la
tests_client_cpp_game_LDFLAGS = $(PULL_IN_MEMORY)

tests_client_cpp_check_SOURCES = \
	tests/client/cpp/client.cpp \
	tests/client/cpp/lifetimes.cpp \
	tests/client/cpp/programs.c \
	tests/client/cpp/test.hpp
tests_client_cpp_check_LDADD = $(MEMORY_LIBS) $(client_lib_libcrier_la_OBJECTS) $(SUPPORT_LIBS)
tests_client_cpp_check_LDFLAGS = $(PULL_IN_MEMORY)
EXTRA_tests_client_cpp_check_DEPENDENCIES = broker/crierd$(EXEEXT) tests/client/cpp/game$(EXEEXT)
