#include "cli/convert.h"

#include <string.h>
#include <sys/stat.h>

#include "base/log.h"
#include "import/merge.h"
#include "import/readers.h"
#include "os/atomic_file.h"
#include "profile/quality.h"

static struct error *read_merged(const struct arguments *arguments, struct profile *profile,
                                 struct style *seen) {
    const char *const *paths = arguments->targets.items;
    if (arguments->targets.count == 1)
        return import_file(paths[0], arguments->options.memory_limit, profile, seen);
    for (size_t i = 0; i < arguments->targets.count; i++) {
        CLEANUP(profile_deinit) struct profile part;
        TRY(import_file(paths[i], arguments->options.memory_limit, &part, seen));
        TRY(merge_add(profile, &part, paths[i]));
    }
    return nullptr;
}

// Lines, tiers and thread ids differ between any two runs, so a diff shows them only if it is asked to.
static struct error *read_pair(const struct arguments *arguments, struct profile *profile) {
    CLEANUP(profile_deinit) struct profile before = {}, after = {};
    TRY(import_file(arguments->targets.items[0], arguments->options.memory_limit, &before,
                    &(struct style){}));
    TRY(import_file(arguments->targets.items[1], arguments->options.memory_limit, &after, &(struct style){}));
    return merge_compare(profile, &before, &after);
}

// What the inputs' names had stays, unless a flag says otherwise.
static void keep_style(const struct arguments *arguments, const struct style *seen, struct style *style) {
    style->threads |= seen->threads && !list_has(&arguments->list, "threads");
    style->lines |= seen->lines && !list_has(&arguments->list, "lines");
    style->signatures |= seen->signatures && !list_has(&arguments->list, "sig");
    style->annotated |= seen->annotated && !list_has(&arguments->list, "ann");
}

static struct error *check_output(const struct arguments *arguments, struct output output) {
    struct stat out, in;
    if (arguments->verb == VERB_DIFF && !output.format->shows_diffs)
        return error_create(
            "a diff cannot be written as %s%s", output.format->word,
            output.format == &format_pprof ? "; `go tool pprof -diff_base` takes the two profiles" : "");
    if (stat(output.pattern, &out) != 0 || atomic_file_is_direct(output.pattern))
        return nullptr;
    for (size_t i = 0; i < arguments->targets.count; i++) {
        if (stat(arguments->targets.items[i], &in) == 0 && in.st_dev == out.st_dev && in.st_ino == out.st_ino)
            return error_create("%s is an input, so it cannot be the output", output.pattern);
    }
    // As in `hwagent convert *.pb.gz`.
    const char *last = arguments->targets.items[arguments->targets.count - 1];
    if (arguments->verb == VERB_CONVERT && arguments->has_bare_output && out.st_size &&
        text_same_word(path_ending(output.pattern), path_ending(last)))
        return error_create(
            "%s exists and looks like one more input: name the output last, or give it with -f to replace it",
            output.pattern);
    return nullptr;
}

static struct error *print_changes(const struct options *options, const struct profile *profile,
                                   const struct style *style) {
    AUTO_TEXT struct text table = {};
    if (!options->quiet && !options_have_direct_file(options))
        TRY(text_report_hottest(profile, 0, style, &table));
    fputs(text_string(&table), stdout);
    return nullptr;
}

struct error *convert_files(const struct arguments *arguments) {
    const struct options *options = &arguments->options;
    const struct naming naming = {getpid(), .time = time(nullptr)};
    for (size_t i = 0; i < options->outputs.count; i++) {
        TRY(check_output(arguments, options->outputs.items[i]));
        TRY(output_check(options->outputs.items[i], &output_stand_in, &naming));
    }
    CLEANUP(profile_deinit) struct profile profile = {};
    struct style seen = {}, style = options->style;
    AUTO_TEXT struct text title = {}, written = {};
    const char *const *paths = arguments->targets.items;
    size_t count = arguments->targets.count;
    style.diff = arguments->diff;
    TRY(style.diff.is_on ? read_pair(arguments, &profile) : read_merged(arguments, &profile, &seen));
    keep_style(arguments, &seen, &style);
    if (style.diff.is_on)
        text_format(&title, "%s \u2192 %s", paths[0], paths[1]);
    else if (!profile.command)
        text_format(&title, count > 1 ? "%s and %zu more" : "%s", basename(paths[0]), count - 1);
    style.title = style.title || !title.bytes.count ? style.title : text_string(&title);
    for (size_t i = 0; i < options->outputs.count; i++)
        TRY(output_write(options->outputs.items[i], &profile, &style, &naming, &written));
    if (!style.diff.is_on)
        quality_summarise(&profile, &written);
    log_info("wrote %s", text_string(&written));
    return style.diff.is_on ? print_changes(options, &profile, &style) : nullptr;
}
