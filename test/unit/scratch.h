// A working folder that lasts until the end of a test program.
#pragma once

#include "os/process.h"
#include "unit.h"

static char scratch_folder[] = "/tmp/hwagent-unit-XXXXXX";

static inline void remove_scratch_folder(void) {
    pclose(oracle("rm -r %s", scratch_folder));
}

__attribute__((constructor)) static void enter_scratch_folder(void) {
    if (!mkdtemp(scratch_folder) || chdir(scratch_folder) != 0)
        abort();
    atexit(remove_scratch_folder);
}

static inline void assert_file(const char *path, const char *expected) {
    AUTO_TEXT struct text content = {};
    assert_true(process_read_file(path, &content));
    assert_string_equal(text_string(&content), expected);
}

static inline void assert_runs(const char *command) {
    assert_int_equal(pclose(oracle("%s", command)), 0);
}
