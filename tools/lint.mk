# `make lint` checks; `make format` rewrites.

ALL_C := $(shell find src test -name '*.c')
# On x86-64 there are headers for aarch64 too, but not the other way round.
TIDIED := $(filter-out $(if $(filter aarch64,$(ARCH)),src/arch/x86_64/%),$(ALL_C))
FORMATTED := $(ALL_C) $(shell find src include java test demo -name '*.h' -o -name '*.java')
VENV := $(BUILD)/venv/bin
NODE := $(BUILD)/node/node_modules/.bin

$(VENV)/ruff: tools/lint.mk
	python3 -m venv $(BUILD)/venv && $(VENV)/pip install -q ruff==0.17.8 mypy==2.5.0 && touch $@
$(NODE)/eslint: tools/package.json
	install -D -m 644 $< $(BUILD)/node/package.json
	npm install --silent --engine-strict --no-package-lock --no-audit --no-fund --prefix $(BUILD)/node && touch $@

PRETTIER = $(NODE)/prettier --log-level warn --print-width 110 src/viewer/*.js src/viewer/*.css tools/*.js

format: $(VENV)/ruff $(NODE)/eslint
	@clang-format-22 -i $(FORMATTED)
	$(VENV)/ruff format -q --config tools/ruff.toml test tools
	$(PRETTIER) --write

lint-format: $(VENV)/ruff $(NODE)/eslint
	@clang-format-22 --dry-run -Werror $(FORMATTED)
	$(VENV)/ruff format --check --config tools/ruff.toml test tools
	$(PRETTIER) --check

lint-scripts: $(VENV)/ruff $(NODE)/eslint
	$(VENV)/ruff check --config tools/ruff.toml test tools
	$(VENV)/mypy --strict --cache-dir $(BUILD)/mypy tools
	NODE_PATH=$(BUILD)/node/node_modules $(NODE)/eslint -c tools/eslint.config.js src/viewer
	$(NODE)/tsc --noEmit --allowJs --checkJs --strict --target es2022 --module es2022 --lib es2022,dom,dom.iterable src/viewer/*.js
	shellcheck .ci/run tools/need-packages tools/get-*

# The workloads get the same flags whenever a test compiles them, with each JDK.
lint-java: $(BUILD)/jar.stamp $(BUILD)/hwagent-javadoc.jar
	@mkdir -p $(BUILD)/lint
	$(JAVA_HOME)/bin/javac -Xlint -Werror -d $(BUILD)/lint demo/*.java

# Each CPU's folder is checked as that CPU's code.
target_of = $(foreach cpu,x86_64 aarch64,$(if $(findstring /$(cpu)/,$(1)),\
	--target=$(cpu)-linux-gnu -isystem /usr/$(cpu)-linux-gnu/include))
$(BUILD)/lint/%.tidy: % .clang-tidy $(wildcard include/*.h src/*/*.h src/*/*/*.h test/*/*.h) | $(BUILD)/viewer.html $(BUILD)/libpfm-module.so.gz
	@mkdir -p $(@D)
	@clang-tidy-22 --quiet $< -- $(call target_of,$<) $(LANGUAGE) $(INCLUDES) -Itest/unit -DNAME=plugin 2> $@.log || { cat $@.log; false; }
	@touch $@

$(eval $(call variant,graph,-O2 -fcallgraph-info=su -U_FORTIFY_SOURCE))
lint-structure: $(filter %.sig.o,$(call objects,graph))
	python3 tools/check_layers.py src
	@python3 tools/check_signal_safety.py $^
	$(PYTHON) run.py lint

lint-all: lint-format lint-scripts lint-java lint-structure $(TIDIED:%=$(BUILD)/lint/%.tidy)
