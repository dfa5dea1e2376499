# The tests and measurements. ONLY= narrows test-jvm, bench and accuracy to some of their parts.

PYTHON = cd test && BUILD=$(abspath $(BUILD)) JAVA_HOME=$(JAVA_HOME) python3 -B
T := $(BUILD)/test

# --- Unit tests: one program for each file, under ASan and UBSan, or under TSan if it is a *_race_test.c

ASAN := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -Itest/unit
TSAN := -O1 -g -fsanitize=thread -Wno-tsan -Itest/unit
$(eval $(call variant,asan,$(ASAN)))
$(eval $(call variant,tsan,$(TSAN)))

UNIT_TESTS := $(patsubst test/%.c,$(T)/%,$(wildcard test/unit/*/*_test.c))

$(T)/unit/%_test: $(BUILD)/asan/test/unit/%_test.o $(BUILD)/asan/all.a
	@mkdir -p $(@D)
	@$(CC) $(ASAN) $(LDFLAGS) $(filter-out %.a,$^) $(BUILD)/asan/all.a -Wl,-z,lazy -lcmocka $(LIBRARIES) -o $@
$(T)/unit/unwind/stepping_test: test/unit/unwind/shapes_$(ARCH).S
$(BUILD)/asan/test/unit/unwind/stepping_test.o: COMPILE += -fplt
$(T)/unit/sampler/ring_race_test: $(addprefix $(BUILD)/tsan/,test/unit/sampler/ring_race_test.o \
		$(addprefix src/,sampler/ring.o sampler/ring.sig.o os/process.o os/signals.o os/signal_chain.sig.o os/shield.sig.o \
		arch/recover.sig.o arch/$(ARCH)/context.sig.o arch/$(ARCH)/decode.sig.o base/text.o base/vec.o base/error.o))
	@mkdir -p $(@D)
	@$(CC) $(TSAN) $^ -lcmocka -lpthread -o $@

# The tests handle faults themselves. Older sanitizers cannot start under today's address randomisation.
UNIT = ASAN_OPTIONS=handle_segv=0:handle_sigbus=0:detect_stack_use_after_return=0 JAVA_HOME=$(JAVA_HOME) \
	$(shell setarch -R true 2>/dev/null && echo setarch -R)

test-unit: $(UNIT_TESTS)
	@failed=0; for test in $(UNIT_TESTS); do $(UNIT) $$test || failed=1; done; exit $$failed

# --- Programs and libraries that the JVM tests use

HELPER = @mkdir -p $(@D) && $(CC) $(LANGUAGE) $(INCLUDES) -O2 -g -fPIC -fomit-frame-pointer -Wall -Werror $< -o $@
TEST_AGENTS := $(addprefix $(T)/,librecord.so faults/libhwagent.so replay)
JVM_HELPERS := $(TEST_AGENTS) $(addprefix $(T)/,libsignals.so librivals.so libmixed.so libcounted.so libwaits.so libevents_floor.so libplugin_a.so libplugin_b.so \
	c_api restrict pin_counters)

$(T)/libplugin_%.so: test/workloads/plugin.c
	$(HELPER) -shared -DNAME=plugin_$*
$(T)/lib%.so: test/workloads/%.c
	$(HELPER) -shared -fno-ipa-sra -fno-ipa-cp -ldl -lpthread
$(T)/libfloor.so: test/bench/floor.c
	$(HELPER) -shared
$(T)/libevents_floor.so: test/bench/events_floor.c
	$(HELPER) -shared
$(T)/c_api: test/workloads/c_api.c
$(T)/api_costs: test/bench/api_costs.c
$(T)/c_api $(T)/api_costs: include/hwagent.h $(BUILD)/libhwagent.so
	$(subst $<,$(filter %.c,$^),$(HELPER)) -L$(BUILD) -lhwagent '-Wl,-rpath,$$ORIGIN/..'
$(T)/restrict $(T)/pin_counters: $(T)/%: test/jvm/%.c
	$(HELPER)

$(eval $(call variant,record,-O1 -g -U_FORTIFY_SOURCE -DMEMORY_HOOK))
$(eval $(call variant,replay,$(ASAN) -DMEMORY_HOOK))
$(T)/librecord.so: $(call objects,record) $(BUILD)/record/test/snapshot/record.o
	@mkdir -p $(@D)
	@$(LINK_AGENT) -Wl,--wrap=unwind
$(T)/faults/libhwagent.so: $(call objects,record) $(BUILD)/record/test/faults/faults.o
	@mkdir -p $(@D)
	@$(LINK_AGENT) $$(nm $(lastword $^) | sed -n 's/.* T __wrap_/-Wl,--wrap=/p')
$(T)/replay: $(BUILD)/replay/test/snapshot/replay.o $(BUILD)/replay/all.a
	@mkdir -p $(@D)
	@$(CC) $(ASAN) $(LDFLAGS) $^ $(LIBRARIES) -o $@

# --- Fuzz targets: with libFuzzer, and with a plain main() that gives them what they have found

FUZZ_TARGETS := $(patsubst test/fuzz/%_fuzz.c,%,$(wildcard test/fuzz/*_fuzz.c))
FUZZ_REPLAYS := $(FUZZ_TARGETS:%=$(T)/fuzz/%)
$(T)/fuzz/%: $(addprefix $(BUILD)/replay/,test/fuzz/%_fuzz.o test/fuzz/main.o all.a)
	@mkdir -p $(@D)
	@$(CC) $(ASAN) $(LDFLAGS) $^ -lcmocka $(LIBRARIES) -o $@

$(eval $(call variant,libfuzzer,$(ASAN) -fsanitize=fuzzer-no-link -DMEMORY_HOOK))
$(BUILD)/libfuzzer/%.o: private CC = clang-22
$(BUILD)/fuzz/%: $(addprefix $(BUILD)/libfuzzer/,test/fuzz/%_fuzz.o all.a)
	@mkdir -p $(@D)
	@clang-22 $(ASAN) -fsanitize=fuzzer $^ -lcmocka $(LIBRARIES) -o $@

run-fuzz: $(FUZZ_TARGETS:%=$(BUILD)/fuzz/%) $(T)/libplugin_a.so
	$(PYTHON) -m fuzz.fuzz $(ONLY)

# --- The suites

test-jvm: $(PRODUCT) $(JVM_HELPERS) $(FUZZ_REPLAYS)
	$(PYTHON) run.py $(or $(ONLY),jvm faults soak files fuzz viewer)

run-test-install: $(JVM_HELPERS)
	$(PYTHON) run.py $(or $(ONLY),install)

run-test-interop: $(PRODUCT) $(T)/restrict
	$(PYTHON) run.py $(or $(ONLY),interop)

test-programs: $(UNIT_TESTS) $(PRODUCT) $(JVM_HELPERS) $(FUZZ_REPLAYS)

SOAK_JDKS ?= 8 11 17 21 25
SOAK_SAMPLES ?= 100000000
run-soak: $(PRODUCT) $(JVM_HELPERS)
	@failed=0; for version in $(SOAK_JDKS); do \
		home=$$(tools/get-jdk $$version) && (export SOAK_SAMPLES=$$(($(SOAK_SAMPLES) / $(words $(SOAK_JDKS)))) && \
		$(subst $(JAVA_HOME),$$home,$(PYTHON)) run.py soak.long) || failed=1; done; exit $$failed

run-accuracy: $(PRODUCT)
	$(PYTHON) -m accuracy.accuracy $(ONLY)

# The agent with nothing where it carries libpfm4.
$(T)/no-libpfm/libhwagent.so: $(filter-out %/vendor.o,$(call objects,release)) src/event/vendor.c
	@mkdir -p $(@D) && echo > $(@D)/libpfm-module.so.gz
	@$(subst -dir=$(BUILD),-dir=$(@D),$(COMPILE)) $(CFLAGS) -c src/event/vendor.c -o $(@D)/vendor.o
	@$(LINK_AGENT) $(@D)/vendor.o -l:libz.a

run-bench: $(PRODUCT) $(addprefix $(T)/,libfloor.so libevents_floor.so libsignals.so libplugin_a.so api_costs) $(T)/no-libpfm/libhwagent.so
	$(PYTHON) -m bench.bench $(ONLY)

# --- The emulated aarch64 machine with a PMU. Its JDK has the version of the one in JAVA_HOME.

GUEST := $(BUILD)/guest
GUEST_LIBRARIES := $(GUEST)/libraries/usr/lib/aarch64-linux-gnu
GUEST_UNIT_TESTS := arch/decode event/event native/cfi os/signals unwind/made_up unwind/stepping
GUEST_JVM_TESTS := jvm.test_pmu jvm.test_api.C jvm.test_stat.Hardware jvm.test_events.Exact jvm.test_events.NoLoop jvm.test_stacks \
	jvm.test_waiting.OffCpu.test_each_cause_with_its_kernel_stack \
	jvm.test_waiting.Wall.test_native_frames_lead_from_the_system_call_to_java \
	jvm.test_locks.Locks.test_each_kind_of_lock_with_its_class_and_owner \
	jvm.test_late.LateAttach.test_coarse_code_is_marked_and_counted

$(GUEST)/libraries/stamp:
	$(PYTHON) -m pmu.debian $(abspath $(@D)) bookworm libiberty-dev zlib1g-dev libpfm4-dev libcmocka-dev libcmocka0
	@touch $@

# The sanitizers would take minutes to start there. The other builds of the agent are only for tests that ONLY= may name.
guest-programs: $(GUEST)/libraries/stamp
	@compiler=$$(tools/get-cross-compiler) && \
		$(MAKE) --no-print-directory BUILD=$(GUEST)/build CC="$$compiler" ASAN='-O1 -g -Itest/unit' \
		LDFLAGS=-L$(GUEST_LIBRARIES) LIBPFM=$(GUEST_LIBRARIES)/libpfm.a \
		$(if $(ONLY),,TEST_AGENTS=) FUZZ_REPLAYS= UNIT_TESTS='$(GUEST_UNIT_TESTS:%=$(GUEST)/build/test/unit/%_test)' test-programs

# The unit tests read files from the top of the checkout.
IN_GUEST = $(if $(ONLY),,(cd .. && for test in $(GUEST_UNIT_TESTS); do build/test/unit/$${test}_test || exit; done) && ) \
	python3 -B run.py $(or $(ONLY),$(GUEST_JVM_TESTS))

run-test-pmu: guest-programs
	$(PYTHON) -m pmu.guest '$(IN_GUEST)'
