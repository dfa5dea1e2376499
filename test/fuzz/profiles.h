// What the targets that read a profile do with it.
#pragma once

#include "format/pprof.h"
#include "format/writers.h"
#include "fuzz.h"
#include "import/readers.h"

// Whatever has been accepted can be written in each format. One is chosen, so that runs stay short.
static inline void write_one(const struct profile *profile, size_t choice) {
    format_writer *const writers[] = {html_write, collapsed_write, text_report_write, pprof_write,
                                      otlp_write, jfr_write,       perfetto_write};
    static FILE *nowhere;
    nowhere = nowhere ? nowhere : fopen("/dev/null", "we");
    refuses(writers[choice % ARRAY_SIZE(writers)](profile, profile->metric_count - 1,
                                                  &(struct style){.threads = true, .lines = true}, nowhere));
}

static inline int read_and_write(format_reader *read, const uint8_t *data, size_t size) {
    CLEANUP(input_deinit) struct input input;
    CLEANUP(profile_deinit) struct profile profile = {};
    if (!refuses(input_open(&input, as_file(data, size))) &&
        !refuses(read(&input, 16 << 20, &profile, &(struct style){})))
        write_one(&profile, size);
    return 0;
}
