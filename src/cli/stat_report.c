#include "cli/stat_report.h"

#include <inttypes.h>
#include <string.h>

#include "format/style.h"
#include "profile/ratio.h"

// The counts of one thread or of all, and what follows from them.
struct sheet {
    struct count counts[MAX_COUNTED];
    struct {
        char name[sizeof(((struct ratio *)0)->name)];
        double value;
    } ratios[MAX_RATIOS + 1];
    size_t ratio_count;
};

static void add_ratio(struct sheet *sheet, const char *name, double numerator, double denominator) {
    if (denominator <= 0)
        return;
    snprintf(sheet->ratios[sheet->ratio_count].name, sizeof(sheet->ratios->name), "%.*s",
             (int)sizeof(sheet->ratios->name) - 1, name);
    sheet->ratios[sheet->ratio_count++].value = numerator / denominator;
}

// An event that has never had a counter has no estimate.
static void derive(const struct stat_report *report, struct sheet *sheet) {
    const struct counted *counted = &report->counters.counted;
    struct profile metrics = {};
    const struct count *counts[MAX_METRICS];
    for (size_t i = 0; i < counted->count; i++) {
        const struct event *event = counted->events[i];
        if (event->kind == EVENT_CLOCK && !sheet->ratio_count)
            add_ratio(sheet, "CPUs in use", (double)sheet->counts[i].estimate, (double)report->elapsed);
        if (!event->generic_name[0] || !sheet->counts[i].times.running || metrics.metric_count == MAX_METRICS)
            continue;
        counts[metrics.metric_count] = &sheet->counts[i];
        struct metric *metric = &metrics.metrics[metrics.metric_count++];
        metric_copy_text(metric->name, event->name);
        metric_copy_text(metric->generic_name, event->generic_name);
        metric->in_user = event->in_user || !event->chooses_modes;
        metric->in_kernel = event->chooses_modes ? event->in_kernel : !counted->is_user_only[i];
    }
    struct ratio ratios[MAX_RATIOS];
    for (size_t i = 0, count = ratios_find(&metrics, ratios); i < count; i++)
        add_ratio(sheet, ratios[i].name, ratios[i].factor * (double)counts[ratios[i].numerator]->estimate,
                  (double)counts[ratios[i].denominator]->estimate);
}

// With no thread, it is that of all.
static struct sheet sheet_of(const struct stat_report *report, const size_t *thread) {
    struct sheet sheet = {};
    for (size_t i = thread ? *thread : 0; i < (thread ? *thread + 1 : report->counters.threads.count); i++)
        counters_add_thread(&report->counters, i, sheet.counts);
    derive(report, &sheet);
    return sheet;
}

static void print_plain(FILE *out, const char *string) {
    AUTO_TEXT struct text line = {};
    style_add_line(&line, string);
    fputs(text_string(&line), out);
}

static void print_sheet(const struct stat_report *report, const struct sheet *sheet, FILE *out) {
    const struct counted *counted = &report->counters.counted;
    for (size_t i = 0; i < counted->count; i++) {
        const struct count *count = &sheet->counts[i];
        if (count->times.enabled && !count->times.running)
            fprintf(out, "%18s   ", "not counted");
        else if (counted->events[i]->kind == EVENT_CLOCK)
            fprintf(out, "%18.2f ms", (double)count->estimate / NS_PER_MS);
        else
            fprintf(out, "%18" PRIu64 "   ", count->estimate);
        fprintf(out, "  %s%s", counted->events[i]->name,
                counted->is_user_only[i] ? ", in user mode only" : "");
        if (count->times.running && count->times.running < count->times.enabled)
            fprintf(out, ", scaled from %.1f%% of the time",
                    100.0 * (double)count->times.running / (double)count->times.enabled);
        fputs("\n", out);
    }
    for (size_t i = 0; i < sheet->ratio_count; i++)
        fprintf(out, "%18.2f     %s\n", sheet->ratios[i].value, sheet->ratios[i].name);
}

static const char *next_string(const char *string) {
    return string + strlen(string) + 1;
}

static void print_text(const struct stat_report *report, FILE *out) {
    size_t thread = 0;
    FOR_EACH_STRING (name, &report->thread_names) {
        struct sheet sheet = sheet_of(report, &thread);
        if (sheet.counts->times.enabled) {
            print_plain(out, name);
            fprintf(out, ", tid %d\n", report->counters.threads.items[thread].tid);
            print_sheet(report, &sheet, out);
            fputs("\n", out);
        }
        thread++;
    }
    struct sheet sheet = sheet_of(report, nullptr);
    print_plain(out, text_string(&report->subject));
    fprintf(out, ", in %.3f s\n", (double)report->elapsed / NS_PER_S);
    print_sheet(report, &sheet, out);
    FOR_EACH_STRING (name, &report->refusals) {
        fprintf(out, "%18s     %s\n", "not available", name);
        name = next_string(name);
    }
}

static void print_json_string(FILE *out, const char *before, const char *string) {
    AUTO_TEXT struct text valid = {};
    text_append_utf8(&valid, string, strlen(string));
    fprintf(out, "%s\"", before);
    for (const char *at = text_string(&valid); *at; at++)
        fprintf(out, (uint8_t)*at < ' ' || *at == '"' || *at == '\\' ? "\\u%04x" : "%c", (uint8_t)*at);
    fputs("\"", out);
}

static void print_json_sheet(const struct stat_report *report, const struct sheet *sheet, FILE *out) {
    const struct counted *counted = &report->counters.counted;
    fputs(", \"counts\": [", out);
    for (size_t i = 0; i < counted->count; i++) {
        const struct count *count = &sheet->counts[i];
        print_json_string(out, i ? ", {\"event\": " : "{\"event\": ", counted->events[i]->name);
        fprintf(out,
                ", \"value\": %" PRIu64 ", \"estimate\": %" PRIu64 ", \"time_enabled\": %" PRIu64
                ", \"time_running\": %" PRIu64 ", \"user_only\": %s}",
                count->value, count->estimate, count->times.enabled, count->times.running,
                counted->is_user_only[i] ? "true" : "false");
    }
    fputs("], \"ratios\": {", out);
    for (size_t i = 0; i < sheet->ratio_count; i++) {
        print_json_string(out, i ? ", " : "", sheet->ratios[i].name);
        fprintf(out, ": %.6g", sheet->ratios[i].value);
    }
    fputs("}", out);
}

static void print_json(const struct stat_report *report, FILE *out) {
    struct sheet sheet = sheet_of(report, nullptr);
    print_json_string(out, "{\"subject\": ", text_string(&report->subject));
    fprintf(out, ", \"elapsed\": %" PRIu64, report->elapsed);
    print_json_sheet(report, &sheet, out);
    fputs(", \"unavailable\": {", out);
    FOR_EACH_STRING (name, &report->refusals) {
        print_json_string(out, name == text_string(&report->refusals) ? "" : ", ", name);
        print_json_string(out, ": ", name = next_string(name));
    }
    fputs("}, \"threads\": [", out);
    size_t thread = 0;
    FOR_EACH_STRING (name, &report->thread_names) {
        sheet = sheet_of(report, &thread);
        print_json_string(out, thread ? ",\n{\"name\": " : "\n{\"name\": ", name);
        fprintf(out, ", \"tid\": %d", report->counters.threads.items[thread++].tid);
        print_json_sheet(report, &sheet, out);
        fputs("}", out);
    }
    fputs("]}\n", out);
}

struct error *stat_report_write(const struct stat_report *report, bool as_json, FILE *out) {
    if (report->subject.failed || report->refusals.failed || report->thread_names.failed)
        return &error_no_memory;
    (as_json ? print_json : print_text)(report, out);
    return fflush(out) == 0 ? nullptr : error_from_code(errno, "cannot write the counts");
}
