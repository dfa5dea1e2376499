#include "format/output.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "os/atomic_file.h"

const struct format format_html = {"flamegraph", {".html", ".htm"}, html_write, true, 5, true};
const struct format format_collapsed = {"collapsed", {".collapsed", ".folded"}, collapsed_write, false, 25,
                                        true};
const struct format format_text = {"text", {".txt"}, text_report_write, false, 25, true};
const struct format format_pprof = {"pprof", {".pb.gz", ".pprof"}, pprof_write, true, 10};
const struct format format_otlp = {"otlp", {".otlp"}, otlp_write, true, 10};
const struct format format_jfr = {"jfr", {".jfr"}, jfr_write, true, .is_streamed = true};
const struct format format_perfetto = {"perfetto", {".pftrace"}, perfetto_write, true, .is_streamed = true};

const char *path_ending(const char *path) {
    const char *dot = strrchr(path, '.');
    if (dot && dot >= path + 3 && text_same_word(dot - 3, ".pb.gz"))
        return dot - 3;
    return dot && !strchr(dot, '/') ? dot : path + strlen(path);
}

const struct format *format_of_path(const char *path) {
    static const struct format *const formats[] = {&format_html,    &format_collapsed, &format_text,
                                                   &format_pprof,   &format_otlp,      &format_jfr,
                                                   &format_perfetto};
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
        for (const char *const *ending = formats[i]->endings; *ending; ending++) {
            if (text_same_word(path_ending(path), *ending))
                return formats[i];
        }
    }
    return nullptr;
}

static void add_time(struct text *path, time_t when) {
    struct tm local;
    char stamp[32];
    if (localtime_r(&when, &local))
        text_append(path, stamp, strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", &local));
}

static void add_host(struct text *path) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof(host) - 1);
    text_add(path, host);
}

// An event's name may have slashes, and other characters that shells and file systems mind.
static void plain_name(const struct metric *metric, char name[METRIC_NAME_SIZE]) {
    metric_copy_text(name, metric->name);
    for (char *at = name;
         *(at += strspn(at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-")); at++)
        *at = '_';
}

static void add_metric(struct text *path, const struct profile *profile, size_t metric) {
    char name[METRIC_NAME_SIZE], other[METRIC_NAME_SIZE];
    plain_name(&profile->metrics[metric], name);
    bool is_taken = false;
    for (size_t i = 0; i < metric; i++) {
        plain_name(&profile->metrics[i], other);
        is_taken |= strcmp(name, other) == 0;
    }
    text_add(path, name);
    if (is_taken)
        text_format(path, ".%zu", metric + 1);
}

static bool has_placeholder(const char *pattern, char letter) {
    while ((pattern = strchr(pattern, '%')) && pattern[1] && pattern[1] != letter)
        pattern += 2;
    return pattern && pattern[1];
}

static void add_what_is_lacking(struct text *path, const char *pattern, const struct naming *naming) {
    if ((!naming->needs_pid && !naming->series) || atomic_file_is_direct(pattern))
        return;
    if (naming->needs_pid && !has_placeholder(pattern, 'p'))
        text_format(path, ".%d", naming->pid);
    if (naming->series && !has_placeholder(pattern, 'n') &&
        (naming->series == SERIES_FAST || !has_placeholder(pattern, 't')))
        text_format(path, ".%u", naming->sequence);
}

static struct error *expand(const char *pattern, const struct profile *profile, size_t metric,
                            const struct naming *naming, struct text *path) {
    const char *ending = path_ending(pattern);
    for (const char *at = pattern;; at++) {
        if (at == ending)
            add_what_is_lacking(path, pattern, naming);
        if (at == ending && metric > 0 && !has_placeholder(pattern, 'e')) {
            text_add(path, ".");
            add_metric(path, profile, metric);
        }
        if (!*at)
            return path->failed ? &error_no_memory : nullptr;
        if (*at != '%') {
            text_append(path, at, 1);
            continue;
        }
        switch (*++at) {
        case 'p':
            text_format(path, "%d", naming->pid);
            break;
        case 't':
            add_time(path, naming->time);
            break;
        case 'n':
            text_format(path, "%u", naming->sequence);
            break;
        case 'h':
            add_host(path);
            break;
        case 'e':
            add_metric(path, profile, metric);
            break;
        case '%':
            text_add(path, "%");
            break;
        default:
            return error_create("file=%s: %% must be followed by p, t, n, h, e or %%", pattern);
        }
    }
}

static size_t file_count(struct output output, size_t metric_count) {
    return output.format->holds_every_metric ? 1 : metric_count;
}

const struct profile output_stand_in = {.metrics = {{"cpu"}}, .metric_count = 1};

struct error *output_check(struct output output, const struct profile *profile, const struct naming *naming) {
    for (size_t metric = 0; metric < file_count(output, profile->metric_count); metric++) {
        AUTO_TEXT struct text path = {};
        TRY(expand(output.pattern, profile, metric, naming, &path));
        struct stat status;
        if (output.is_guessable && lstat(text_string(&path), &status) == 0 && !S_ISREG(status.st_mode))
            return error_create("cannot write %s: something other than a file has that name",
                                text_string(&path));
        TRY(atomic_file_check(text_string(&path)));
    }
    return nullptr;
}

struct error *output_write(struct output output, const struct profile *profile, const struct style *style,
                           const struct naming *naming, struct text *written) {
    for (size_t metric = 0; metric < file_count(output, style_metric_count(style, profile)); metric++) {
        AUTO_TEXT struct text path = {};
        TRY(expand(output.pattern, profile, metric, naming, &path));
        CLEANUP(atomic_file_deinit) struct atomic_file file;
        TRY((output.is_appended ? atomic_file_open_end : atomic_file_open)(&file, text_string(&path)));
        TRY(output.format->write(profile, metric, style, file.stream));
        TRY(atomic_file_commit(&file));
        text_format(written, "%s%s", written->bytes.count ? ", " : "", text_string(&path));
    }
    return nullptr;
}

struct file_identity output_identify(struct output output, const struct profile *profile,
                                     const struct naming *naming) {
    AUTO_TEXT struct text path = {};
    struct stat status;
    return !error_dismiss(expand(output.pattern, profile, 0, naming, &path)) &&
                   stat(text_string(&path), &status) == 0
               ? (struct file_identity){status.st_dev, status.st_ino}
               : (struct file_identity){};
}
