# make js         builds the package js/crier-VERSION.tgz
# make check-js   lints and tests it
# make bench-js   measures it beside NATS's client
# make demo-web   shows bots in a browser
#
# npm works on a copy of client/js, in js/ under the build folder.
JS_FILES = \
	client/js/.gitignore client/js/.prettierignore client/js/README.md client/js/eslint.config.js \
	client/js/package.json client/js/package-lock.json client/js/tsconfig.json \
	client/js/bench client/js/demo client/js/src client/js/test client/js/tools
EXTRA_DIST += $(JS_FILES)
dist_man_MANS += man/crier-js.7

JS_PROGRAMS_USED = broker/crierd$(EXEEXT) client/patrol/crier-patrol$(EXEEXT)
IN_JS = cd js && export CRIER_SOURCE='$(abs_top_srcdir)' CRIER_BUILD='$(abs_top_builddir)' &&

js/node_modules/.package-lock.json: client/js/package.json client/js/package-lock.json
	@$(MKDIR_P) js && cp -f $^ js
	@cd js && npm ci --prefer-offline --ignore-scripts --no-audit --no-fund --loglevel error

.PHONY: js check-js check-js-lint check-js-tests check-js-scenarios bench-js demo-web clean-js
js: js/node_modules/.package-lock.json
	@find js -mindepth 1 -maxdepth 1 ! -name node_modules -exec rm -rf {} +
	@tar -c -C $(srcdir) --mode u+w $(JS_FILES) | tar -x -C js --strip-components 2
	@cd js && npm run --silent build && npm pack --silent

check-js: check-js-lint check-js-tests check-js-scenarios
check-js-lint: js
	@cd js && npm run --silent lint
check-js-tests: js $(JS_PROGRAMS_USED) client/cli/crier$(EXEEXT) client/lib/crier.pc
	@$(IN_JS) timeout 900 npm test --silent
check-js-scenarios: js broker/crierd$(EXEEXT)
	@export CRIERD="'$(abs_builddir)/broker/crierd'" && \
		$(srcdir)/tests/clients/run -- node js/test/driver.js && \
		$(srcdir)/tests/clients/run -t ws -- node js/test/driver.js crier/crier.min.js

bench-js: js broker/crierd$(EXEEXT)
	@$(IN_JS) PATH=$$PATH:/usr/sbin node bench/bench.js

demo-web: js $(JS_PROGRAMS_USED)
	@$(IN_JS) exec node demo/run.js

clean-local: clean-js
clean-js:
	rm -rf js
