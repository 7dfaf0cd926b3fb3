# make check-python   lints and tests the Python client, as a user would install it
# make bench-python   measures it beside NATS; BENCH holds options for bench/rates.py
dist_man_MANS += man/crier-python.7

EXTRA_DIST += \
	client/python/README.md client/python/pyproject.toml client/python/setup.py \
	client/python/check client/python/install.sh \
	client/python/bench/rates.py client/python/bench/run \
	client/python/native/batch.c client/python/native/batch.h client/python/native/declarations.py \
	client/python/src/crier/__init__.py client/python/src/crier/_asyncio.py \
	client/python/src/crier/_base.py client/python/src/crier/_errors.py \
	client/python/src/crier/_handles.py client/python/src/crier/_native.pyi \
	client/python/src/crier/_plain.py client/python/src/crier/_session.py \
	client/python/src/crier/_values.py client/python/src/crier/py.typed \
	client/python/tests/conftest.py client/python/tests/driver.py \
	client/python/tests/test_asyncio.py client/python/tests/test_plain.py \
	client/python/tests/test_readme.py

.PHONY: check-python bench-python
check-python: broker/crierd$(EXEEXT) client/cli/crier$(EXEEXT) client/patrol/crier-patrol$(EXEEXT) \
		client/lib/crier.pc
	@$(srcdir)/client/python/check
bench-python: broker/crierd$(EXEEXT)
	@$(srcdir)/client/python/bench/run $(BENCH)
