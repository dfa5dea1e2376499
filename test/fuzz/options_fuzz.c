// The agent's option string, and the list that the tool makes of its flags.
#include "fuzz.h"
#include "no_libraries.h"
#include "recording/options.h"

FUZZ {
    AUTO_TEXT struct text text = {};
    text_append(&text, (const char *)data, size);
    text_append(&text, "", 1);
    CLEANUP(options_deinit) struct options options;
    bool is_list = strlen(text_string(&text)) < size;
    if (refuses(is_list ? options_parse_list(&options, &text, true)
                        : options_parse(&options, text_string(&text))))
        return 0;
    REQUIRE(options.event_count <= MAX_STREAMS && options.depth > 0 && options.memory_limit > 0);
    for (size_t i = 0; !is_list && i < options.event_count; i++)
        REQUIRE(!options.events[i].interval != !options.events[i].frequency);
    for (size_t i = 0; i < options.outputs.count; i++)
        REQUIRE(options.outputs.items[i].format);
    return 0;
}
