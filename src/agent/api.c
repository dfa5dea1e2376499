// The C API's errors and profiler.
#include "agent/api.h"

#include <string.h>

#include "agent/agent.h"

const char *hwagent_error_message(const hwagent_error *error) {
    return ((const struct error *)error)->message;
}

void hwagent_error_free(hwagent_error *error) {
    error_destroy((struct error *)error);
}

static struct error *start(const char *options) {
    CLEANUP(request_deinit) struct request request;
    AUTO_TEXT struct text answer = {};
    request_init(&request);
    TRY(options_parse(&request.options, options));
    if (request.options.action != ACTION_START && request.options.action != ACTION_IDLE)
        return error_create("a start cannot take the action %s", request.options.action_word);
    return agent_command(&request, &answer);
}

// A file's name needs no quotes in a list. `answer` may be null.
static struct error *act(const char *action, const char *file, char **answer) {
    CLEANUP(request_deinit) struct request request;
    AUTO_TEXT struct text list = {};
    AUTO_TEXT struct text said = {};
    request_init(&request);
    text_format(&list, file ? "%s%cfile=%s%c" : "%s%c", action, 0, file, 0);
    TRY(options_parse_list(&request.options, &list, false));
    TRY(agent_command(&request, &said));
    return answer && !(*answer = strdup(text_string(&said))) ? &error_no_memory : nullptr;
}

hwagent_error *hwagent_start(const char *options) {
    return api_error(start(options));
}

hwagent_error *hwagent_pause(void) {
    return api_error(act("pause", nullptr, nullptr));
}

hwagent_error *hwagent_resume(void) {
    return api_error(act("resume", nullptr, nullptr));
}

hwagent_error *hwagent_dump(const char *file) {
    return api_error(act("dump", file, nullptr));
}

hwagent_error *hwagent_stop(const char *file) {
    return api_error(act("stop", file, nullptr));
}

hwagent_error *hwagent_status(char **status) {
    return api_error(act("status", nullptr, status));
}
