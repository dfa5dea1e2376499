# `make` builds the agent, the command-line tool and the jar, and never installs anything. docs/install.md and
# docs/testing.md describe the other targets.

BUILD ?= build
ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
ifeq ($(JAVA_HOME),)
JAVA_HOME := $(patsubst %/bin/javac,%,$(realpath $(shell command -v javac)))
unexport JAVA_HOME
endif

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wformat=2 -Wmissing-prototypes -Wvla -Wno-missing-field-initializers
LANGUAGE = -std=gnu23 --embed-dir=$(BUILD)
INCLUDES = -D_GNU_SOURCE -Isrc -Iinclude -isystem $(JAVA_HOME)/include -isystem $(JAVA_HOME)/include/linux
COMPILE = $(CC) $(LANGUAGE) $(INCLUDES) $(WARNINGS) -fPIC -fvisibility=hidden -fno-plt -MMD -MP
LIBRARIES := -l:libiberty.a -l:libz.a -ldl -lpthread

TOOL_SOURCES := $(wildcard src/attach/*.c src/import/*.c src/cli/*.c)
SOURCES := $(filter-out $(TOOL_SOURCES),$(wildcard src/*/*.c src/arch/$(ARCH)/*.c))
VIEWER_STYLES := $(addprefix src/viewer/,controls.css layout.css panels.css)
VIEWER_SCRIPTS := $(addprefix src/viewer/,dom.js units.js packed.js forest.js profile.js names.js reshape.js \
	threads.js selection.js tree.js measures.js search.js tally.js state.js model.js palette.js graph.js tooltip.js \
	timeline.js table.js methods.js filters.js export.js commands.js menu.js toolbar.js summary.js app.js main.js)

PRODUCT := $(BUILD)/libhwagent.so $(BUILD)/hwagent $(BUILD)/hwagent.jar
all: $(PRODUCT) $(BUILD)/hwagent.1 $(BUILD)/hwagent.bash

# -z now: a signal handler must never reach the lazy binder. -z nodelete: handlers and hooks stay for good.
LINK_AGENT = $(CC) -shared $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(LIBRARIES) \
	-Wl,-z,now,-z,nodelete,-z,defs,-z,noexecstack,--exclude-libs,ALL,--version-script=src/agent/exports.map \
	-Wl,-soname,libhwagent.so,-Bsymbolic

# Compiles all sources into $(BUILD)/NAME with extra flags: $(call variant,NAME,FLAGS).
objects = $(SOURCES:%.c=$(BUILD)/$(1)/%.o)
define variant
$(BUILD)/$(1)/%.o: %.c Makefile
	@mkdir -p $$(@D)
	@echo "cc $(1) $$<"
	@$$(COMPILE) $(2) -c $$< -o $$@
$(BUILD)/$(1)/all.a: $(call objects,$(1)) $(addprefix $(BUILD)/$(1)/,$(filter-out %/main.o,$(TOOL_SOURCES:.c=.o)))
	@rm -f $$@ && $(AR) qcsT $$@ $$^
$(BUILD)/$(1)/src/format/html.o: $(BUILD)/viewer.html
$(BUILD)/$(1)/src/event/vendor.o: $(BUILD)/libpfm-module.so.gz
-include $$(wildcard $(BUILD)/$(1)/*/*/*.d $(BUILD)/$(1)/*/*/*/*.d)
endef

$(eval $(call variant,release,$(CFLAGS)))

$(BUILD)/libhwagent.so: $(call objects,release) src/agent/exports.map
	@echo "link $@"
	@$(LINK_AGENT)

$(BUILD)/hwagent: $(TOOL_SOURCES:%.c=$(BUILD)/release/%.o) $(filter-out $(BUILD)/release/src/agent/%,$(call objects,release))
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES) -Wl,-z,now,-z,noexecstack

# Both come from the table of options.
$(BUILD)/hwagent.1: $(BUILD)/hwagent
	@$< manual > $@
$(BUILD)/hwagent.bash: $(BUILD)/hwagent
	@$< completion > $@

# src/event/libpfm/module.h says why libpfm4 is a library inside the library, and module.c why it is edited.
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
LIBPFM ?= $(shell $(CC) -print-file-name=libpfm.a)
$(BUILD)/libpfm-module.so.gz: $(BUILD)/release/src/event/libpfm/module.o
	@echo "link $@"
	@$(OBJCOPY) $(foreach name,stdout stderr strtok,--redefine-sym $(name)=pfm_$(name)) $(LIBPFM) $(BUILD)/libpfm.a
	@$(CC) -shared -s $(LDFLAGS) -o $(@:.gz=) $< $(BUILD)/libpfm.a -Wl,-z,defs,-z,noexecstack,--exclude-libs,ALL
	@gzip -9nf $(@:.gz=)

# The modules become one script, in the order of their imports, so that the page is a single file.
$(BUILD)/viewer.html: src/viewer/page.html $(VIEWER_STYLES) $(VIEWER_SCRIPTS)
	@mkdir -p $(@D)
	@cat $(VIEWER_STYLES) > $@.css
	@sed -e '/^import /d' -e 's/^export //' $(VIEWER_SCRIPTS) > $@.js
	@sed -e '/@STYLE@/{r $@.css' -e 'd}' -e '/@SCRIPT@/{r $@.js' -e 'd}' $< > $@

include java/java.mk
include test/tests.mk
include tools/lint.mk
include tools/install.mk

run-demo: $(BUILD)/libhwagent.so
	@mkdir -p $(BUILD)/demo
	$(JAVA_HOME)/bin/javac -d $(BUILD)/demo demo/Demo.java
	$(JAVA_HOME)/bin/java -agentpath:$(BUILD)/libhwagent.so=event=cycles,freq=997,file=$(BUILD)/demo.html -cp $(BUILD)/demo Demo
	@echo "Open $(abspath $(BUILD)/demo.html)"

# These install what is missing first. Only then is there a JDK for a second make to find.
THEN = +@$(MAKE) --no-print-directory -j$(shell nproc)
demo:
	@tools/need-packages build
	$(THEN) run-demo
test:
	@tools/need-packages build test
	$(THEN) test-programs
	@$(MAKE) --no-print-directory test-unit test-jvm
lint:
	@tools/need-packages build test lint
	$(THEN) lint-all
dist:
	@tools/need-packages build
	$(THEN) run-$@
test-pmu:
	@tools/need-packages build test guest
	$(THEN) run-$@
test-install:
	@tools/need-packages build test
	$(THEN) run-$@
test-interop:
	@tools/need-packages build test lint measure
	$(THEN) run-$@
fuzz:
	@tools/need-packages build test fuzz
	$(THEN) run-$@
bench accuracy soak:
	@tools/need-packages build measure
	$(THEN) run-$@

clean:
	rm -rf $(BUILD)

.PHONY: all demo dist test test-pmu test-install test-interop lint fuzz bench accuracy soak clean
.SECONDARY:
