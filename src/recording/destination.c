#include "recording/destination.h"

#include <string.h>
#include <sys/stat.h>

#include "base/log.h"
#include "os/atomic_file.h"
#include "os/clock.h"
#include "profile/quality.h"

void destination_deinit(struct destination *destination) {
    text_deinit(&destination->default_file);
    text_deinit(&destination->kernel.packed);
}

static struct error *try_default(struct destination *destination, const struct profile *profile,
                                 bool temporary, struct output *output) {
    const struct format *format = destination->options->format ? destination->options->format : &format_html;
    struct text *path = &destination->default_file;
    const char *folder = getenv("TMPDIR");
    text_clear(path);
    if (temporary)
        text_format(path, "%s/", folder && *folder && !strchr(folder, '%') ? folder : "/tmp");
    text_format(path, "hwagent-%%p%s", format->endings[0]);
    *output = (struct output){text_string(path), format, .is_guessable = true};
    return output_check(*output, profile, &destination->naming);
}

struct error *destination_default(struct destination *destination, const struct profile *profile,
                                  struct output *output) {
    return destination->is_temporary || error_dismiss(try_default(destination, profile, false, output))
               ? try_default(destination, profile, true, output)
               : nullptr;
}

struct error *destination_check(struct destination *destination, const struct profile *profile) {
    const struct options *options = destination->options;
    for (size_t i = 0; i < options->outputs.count; i++)
        TRY(output_check(options->outputs.items[i], profile, &destination->naming));
    return options->outputs.count ? nullptr : destination_default(destination, profile, &(struct output){});
}

uint64_t destination_cpu_time(const struct destination *destination) {
    return clock_now(CLOCK_THREAD_CPUTIME_ID) - destination->kernel.reading_cost;
}

uint64_t destination_cost_per_byte(const struct destination *destination, size_t metric_count) {
    const struct options *options = destination->options;
    uint64_t cost = 0;
    for (size_t i = 0; i < MAX(options->outputs.count, 1); i++) {
        const struct format *format = options->outputs.count ? options->outputs.items[i].format
                                      : options->format      ? options->format
                                                             : &format_html;
        cost += format->cost * (format->holds_every_metric ? 1 : metric_count);
    }
    return cost;
}

static void set_name(void *context, uint32_t function, const char *name) {
    struct profile *profile = context;
    uint32_t id;
    if (profile_string(profile, name_of(name), &id))
        profile->functions.items[function].name = id;
}

static struct error *name_kernel(struct destination *destination, struct profile *profile,
                                 enum occasion occasion) {
    size_t count = profile->unnamed.count;
    AUTO_FREE struct symbol_query *queries = calloc(count + 1, sizeof(*queries));
    if (!queries)
        return &error_no_memory;
    for (size_t i = 0; i < count; i++)
        queries[i] = (struct symbol_query){profile->unnamed.items[i].address,
                                           (uint32_t)profile->unnamed.items[i].function};
    symbols_sort_queries(queries, count);
    bool keeps = occasion <= OCCASION_ROTATION || destination->kernel.read_at;
    symbols_from_kallsyms(&(struct symbol_batch){queries, count, set_name, profile}, "/proc/kallsyms",
                          keeps ? &destination->kernel : nullptr);
    return nullptr;
}

static void settle_stream_names(struct destination *destination) {
    if (!destination->streams.has_begun)
        destination->streams.naming = destination->naming;
}

void destination_follow(struct destination *destination, const struct profile *profile,
                        enum occasion occasion) {
    settle_stream_names(destination);
    destination->streams.has_begun |= profile->keeps_journal;
    if (occasion == OCCASION_ROTATION)
        destination->streams = (typeof(destination->streams)){};
}

static bool is_same_file(struct file_identity a, struct file_identity b) {
    return a.inode && a.inode == b.inode && a.device == b.device;
}

static struct error *write_whole(struct output output, const struct naming *naming,
                                 const struct profile *profile, const struct style *style,
                                 struct text *written) {
    struct profile rows = *profile; // only to be read
    rows.keeps_journal = rows.journal.count = 0;
    struct file_identity file =
        output.format->is_streamed ? output_identify(output, profile, naming) : (struct file_identity){};
    for (size_t i = 0; i < MAX_STREAMED; i++) {
        if (is_same_file(file, profile->streamed[i])) {
            text_format(written, "%s%s", written->bytes.count ? ", " : "", output.pattern);
            return nullptr;
        }
    }
    return output_write(output, &rows, style, naming, written);
}

static struct error *write_part(struct destination *destination, size_t number, struct output output,
                                const struct profile *profile, struct style style, enum occasion occasion,
                                struct text *written) {
    const struct naming *naming = &destination->streams.naming;
    struct file_identity *file = &destination->streams.files[number];
    bool *is_whole = &destination->streams.is_whole[number];
    *is_whole |= file->inode && !is_same_file(*file, output_identify(output, profile, naming));
    if (!*is_whole) {
        output.is_appended = destination->streams.has_begun;
        style.has_more_parts = occasion <= OCCASION_CHECKPOINT || occasion == OCCASION_DUMP;
        struct error *error = output_write(output, profile, &style, naming, written);
        *is_whole = error;
        *file = error ? (struct file_identity){} : output_identify(output, profile, naming);
        return error;
    }
    *file = (struct file_identity){};
    return occasion == OCCASION_PART ? nullptr : write_whole(output, naming, profile, &style, written);
}

static struct error *write_all(struct destination *destination, const struct profile *profile,
                               const struct style *style, enum occasion occasion, struct text *written) {
    const struct options *options = destination->options;
    struct output output;
    if (options->outputs.count == 0)
        TRY(destination_default(destination, profile, &output));
    struct error *first_error = nullptr;
    settle_stream_names(destination);
    for (size_t i = 0, streamed = 0; i < MAX(options->outputs.count, 1); i++) {
        output = options->outputs.count ? options->outputs.items[i] : output;
        bool is_direct = atomic_file_is_direct(output.pattern),
             is_streamed = output.format->is_streamed && profile->keeps_journal && !is_direct &&
                           streamed < MAX_STREAMED;
        if (!is_streamed && (occasion == OCCASION_PART || (occasion == OCCASION_CHECKPOINT && is_direct)))
            continue;
        struct error *error =
            is_streamed ? write_part(destination, streamed++, output, profile, *style, occasion, written)
                        : write_whole(output, &destination->naming, profile, style, written);
        if (first_error && error)
            first_error = error_extend(first_error, "; %s", error->message);
        else if (error)
            first_error = error;
        if (error != first_error)
            error_destroy(error);
    }
    return first_error;
}

static struct error *rescue(struct destination *destination, const struct profile *profile,
                            const struct style *style, struct text *written) {
    CLEANUP(destination_deinit)
    struct destination temporary = {&(struct options){}, destination->naming, .is_temporary = true};
    return write_all(&temporary, profile, style, OCCASION_EXIT, written);
}

struct error *destination_write(struct destination *destination, struct profile *profile,
                                const struct style *style, enum occasion occasion, struct text *said) {
    AUTO_TEXT struct text written = {};
    TRY(name_kernel(destination, profile, occasion));
    struct error *error = write_all(destination, profile, style, occasion, &written);
    destination_follow(destination, profile, error ? OCCASION_PART : occasion);
    if (error && occasion == OCCASION_EXIT)
        log_error(rescue(destination, profile, style, &written));
    if (written.bytes.count && occasion > OCCASION_CHECKPOINT) {
        text_format(said, "wrote %s", text_string(&written));
        quality_summarise(profile, said);
        said->failed |= written.failed;
    }

    return error;
}
