#include "attach/hsperf.h"
#include "unit.h"

// The JVM writes its counters to a file of our choice as it exits.
static void read_real_file(struct text *file) {
    FILE *output =
        oracle("f=$(mktemp) && $JAVA_HOME/bin/java -XX:+PerfDataSaveToFile -XX:PerfDataSaveFile=$f "
               "NoSuchClass its argument >/dev/null 2>&1; cat $f; rm $f");
    char bytes[4096];
    for (size_t length; (length = fread(bytes, 1, sizeof(bytes), output)) > 0;)
        text_append(file, bytes, length);
    pclose(output);
}

TEST(a_real_jvms_file) {
    AUTO_TEXT struct text file = {};
    read_real_file(&file);
    assert_true(hsperf_is_ready(&file));
    assert_string_equal(hsperf_text(&file, "sun.rt.javaCommand"), "NoSuchClass its argument");
    assert_null(hsperf_text(&file, "sun.rt.java"));
    assert_null(hsperf_text(&file, "sun.os.hrt.frequency")); // a number
    assert_false(hsperf_is_ready(&(struct text){}));
}

TEST(a_damaged_file_gives_only_text_that_is_inside_it) {
    AUTO_TEXT struct text real = {};
    read_real_file(&real);
    size_t found = 0;
    for (int round = 0; round < 3000; round++) {
        size_t size = 1 + (random_below(4) ? real.bytes.count - 1 : random_below(real.bytes.count));
        AUTO_FREE char *bytes =
            malloc(size); // NOLINT(clang-analyzer-optin.portability.UnixAPI): the file is not empty
        memcpy(bytes, real.bytes.items, size);
        for (size_t changes = random_below(60); changes > 0; changes--)
            bytes[random_below(size)] = (char)random_below(256);
        const char *text = hsperf_text(&(struct text){{bytes, size}}, "sun.rt.javaCommand");
        if (text)
            assert_in_range(text + strlen(text) - bytes, 0, size - 1);
        found += text != nullptr;
    }
    assert_in_range(found, 300, 2900);
}

RUN_TESTS(CASE(a_real_jvms_file), CASE(a_damaged_file_gives_only_text_that_is_inside_it))
