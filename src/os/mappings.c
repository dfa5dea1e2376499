#include "os/mappings.h"

#include <string.h>

#include "os/process.h"

// "BEGIN-END PERMISSIONS OFFSET DEVICE INODE NAME"
static struct mapping read_line(char *line) {
    struct mapping mapping = {strtoull(line, &line, 16)};
    mapping.end = *line == '-' ? strtoull(line + 1, &line, 16) : 0;
    for (int field = 0; field < 4; field++) {
        line += strspn(line, " ");
        line += strcspn(line, " ");
    }
    mapping.name = line + strspn(line, " ");
    return mapping;
}

void mappings_read(struct mappings *mappings, const char *path) {
    text_clear(&mappings->listing);
    mappings->all.count = 0;
    if (!process_read_file(path, &mappings->listing) || !mappings->listing.bytes.count)
        return;
    for (char *rest = mappings->listing.bytes.items; rest;) {
        struct mapping mapping = read_line(strsep(&rest, "\n"));
        if (mapping.begin < mapping.end && !vec_push(&mappings->all, mapping))
            return;
    }
}

void mappings_deinit(struct mappings *mappings) {
    text_deinit(&mappings->listing);
    vec_deinit(&mappings->all);
}

const struct mapping *mappings_find(const struct mappings *mappings, uintptr_t address) {
    for (size_t low = 0, high = mappings->all.count; low < high;) {
        const struct mapping *middle = &mappings->all.items[(low + high) / 2];
        if (address < middle->begin)
            high = (low + high) / 2;
        else if (address >= middle->end)
            low = (low + high) / 2 + 1;
        else
            return middle;
    }
    return nullptr;
}
