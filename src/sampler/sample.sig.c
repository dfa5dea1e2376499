#include "sampler/sample.h"

#include <string.h>

#include "sampler/labels.h"

static void copy(const void *room, const void *part, size_t size) {
    if (size)
        memcpy((void *)room, part, size);
}

void sample_pack(struct sample *room, const struct sample *head, const struct sample_parts *parts) {
    *room = *head;
    struct sample_parts places = sample_parts(room);
    copy(places.values, parts->values, tick_value_words(&head->tick) * sizeof(uint64_t));
    copy(places.kernel, parts->kernel, head->tick.kernel_count * sizeof(uint64_t));
    copy(places.frames, parts->frames, head->frame_count * sizeof(uint32_t));
    copy(places.name, parts->name, head->name_length);
    copy(places.owner, parts->owner, head->owner_length);
}

bool sample_set_thread(struct sample *head, struct sample_parts *parts, pid_t tid,
                       const struct java_thread_names *names, const char *task_name) {
    const struct thread_name *java = names ? java_thread_name(names) : nullptr;
    head->tid = java && names->is_virtual ? 0 : tid;
    head->name_length = java ? java->length : (uint16_t)strlen(task_name);
    head->label = label_of_thread(label_key(tid, names && names->is_virtual ? names->virtual_id : 0));
    parts->name = java ? java->text : task_name;
    return !java;
}
