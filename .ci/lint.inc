# make lint. A file that passed clang-tidy is not checked again until it, or any header, changes.
LINTED := $(shell cd $(srcdir) && find proto broker client tests -name '*.[ch]' -o -name '*.[ch]pp')
# The code for other systems does not compile against this one's headers.
FOREIGN = client/lib/platform/windows/% %/kqueue.c %/windows.c tests/ports/windows/%
TIDY_STAMPS = $(patsubst %.c,lint/%.tidy,$(filter-out $(FOREIGN),$(filter %.c,$(LINTED)))) \
	$(patsubst %.cpp,lint/%.tidy,$(filter %.cpp,$(LINTED)))
TIDY_FLAGS = -I. $(AM_CPPFLAGS) $(ZMQ_CFLAGS) -DBUILD_DIR='""' -DSOURCE_DIR='""'

lint: lint-format lint-layers lint-python lint-shell lint-manual $(TIDY_STAMPS)
lint-format:
	@cd $(srcdir) && clang-format --dry-run -Werror $(LINTED)
lint-layers:
	@$(srcdir)/.ci/layers
lint-python:
	@cd $(srcdir) && $(PYTHON) -B -m flake8 --max-line-length 100 tests
lint-shell:
	@cd $(srcdir) && shellcheck -x $$(grep -rlE '^(#!/.*sh$$|# shellcheck shell=)' \
		--exclude-dir=node_modules bootstrap .ci .debian broker client tests)
lint-manual:
	@cd $(srcdir)/man && mandoc -T lint *.[1-8]
lint/%.tidy: %.c $(filter %.h,$(LINTED))
	@echo '  TIDY     $*.c'
	@$(call tidy,gnu11)
# At its usual depth, the analyser spends seconds in the standard library for each C++ test.
lint/%.tidy: %.cpp $(filter %.h %.hpp,$(LINTED))
	@echo '  TIDY     $*.cpp'
	@$(call tidy,c++17 -Xclang -analyzer-config -Xclang max-nodes=30000)

# The argument is the language's standard, and any further flags.
tidy = $(MKDIR_P) $(@D) && clang-tidy --quiet $< -- -std=$1 $(TIDY_FLAGS) >$@.log 2>&1 && \
	mv $@.log $@ || { cat $@.log; exit 1; }

mostlyclean-local:
	rm -rf lint
