// Gives a fuzz target the files that are named, with no libFuzzer: that is how its findings stay tests.
#define HAS_OWN_HOOK
#include "fuzz.h"
#include "os/process.h"

int main(int count, char **paths) {
    for (int i = 1; i < count; i++) {
        AUTO_TEXT struct text content = {};
        REQUIRE(process_read_file(paths[i], &content));
        AUTO_FREE uint8_t *exact = malloc(content.bytes.count);
        memcpy(exact, text_string(&content), content.bytes.count);
        LLVMFuzzerTestOneInput(exact, content.bytes.count);
    }
    printf("inputs=%d\n", count - 1);
    return 0;
}
