#include <errno.h>

#include "attach/inside.h"
#include "scratch.h"

TEST(no_link_is_followed_and_only_files_are_read) {
    CLEANUP(target_deinit) struct target_process self;
    assert_ok(target_open(&self, getpid()));
    assert_runs(
        "mkdir real && echo text > real/file && ln -s real folder && ln -s real/file link && mkfifo pipe");
    AUTO_TEXT struct text content = {};
    assert_true(inside_read(&self, "real//file", true, &content));
    assert_string_equal(text_string(&content), "text\n");
    static const char *const astray[] = {"link", "folder/file", "real/../real/file",
                                         "/proc/self/cwd/real/file"};
    for (size_t i = 0; i < ARRAY_SIZE(astray); i++) {
        assert_int_equal(inside_open(&self, astray[i]), -1);
        assert_int_equal(errno, ELOOP);
    }
    assert_false(inside_read(&self, "pipe", false, &content));
    assert_false(inside_read(&self, "/dev/zero", false, &content));
    self.uid++;
    assert_false(inside_read(&self, "real/file", true, &content));
}

RUN_TESTS(CASE(no_link_is_followed_and_only_files_are_read))
