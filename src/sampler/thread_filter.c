#include "sampler/thread_filter.h"

#include <string.h>

#include "sampler/capture.h"

bool thread_filter_keeps(const struct thread_filter *filter, const char *name, size_t length) {
    if (!thread_filter_is_set(filter))
        return true;
    AUTO_TEXT struct text clean = {};
    text_append_utf8(&clean, name, length);
    return (!filter->wanted.globs.count || patterns_match(&filter->wanted, text_string(&clean))) &&
           !patterns_match(&filter->unwanted, text_string(&clean));
}

bool thread_filter_spares(const struct thread_filter *filter, struct captured_thread *state, pid_t tid) {
    const struct hotspot *vm = state->capture->unwinder.vm;
    const struct thread_name *last = &state->java_names.platform;
    if (!state->java_thread || !state->java_names.has_platform || state->changes_names)
        return false;
    struct java_thread_names now = {.platform = *last};
    vm_update_thread_names(vm, state->java_thread, &now);
    state->changes_names = vm_thread_id(vm, state->java_thread) != tid || now.is_virtual ||
                           vm_is_carrier(vm, state->java_thread) || now.platform.length != last->length ||
                           memcmp(now.platform.text, last->text, last->length) != 0;
    // A name that ZGC has put out of reach may have changed.
    return now.has_platform && !state->changes_names &&
           !thread_filter_keeps(filter, last->text, last->length);
}
