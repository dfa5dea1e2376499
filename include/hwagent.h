// hwagent's C API: the profiler, labels, counters and alarms. Link with -lhwagent.
//
// Only the profiler needs a JVM in the process. Any thread may call any function, but a set of counters or an
// alarm is for one thread at a time. Text is UTF-8. Events are spelled as for the option `event`.
#ifndef HWAGENT_H
#define HWAGENT_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

// --- Errors. A function that can fail returns NULL or an error, which the caller frees.

typedef struct hwagent_error hwagent_error;

// The cause, and the remedy if there is one. It lasts as long as the error.
const char *hwagent_error_message(const hwagent_error *error);
// Takes NULL.
void hwagent_error_free(hwagent_error *error);

// --- The profiler. There is one recording at a time, whoever has started it.

// `options` are the agent's, and may be NULL. Nothing starts unless every event can be had. With "idle" it
// only prepares the JVM, so that the code compiled from then on has exact lines.
hwagent_error *hwagent_start(const char *options);
hwagent_error *hwagent_pause(void);
hwagent_error *hwagent_resume(void);
// These write the recording's own files if `file` is NULL.
hwagent_error *hwagent_dump(const char *file);
hwagent_error *hwagent_stop(const char *file);
// The state and the quality statement, in a line that the caller releases with free().
hwagent_error *hwagent_status(char **status);

// --- Labels. Every sample of the calling thread has the labels that it has set and not yet closed.

typedef uint32_t hwagent_label;

// An inner label hides an outer one of the same key. `outer` is what hwagent_label_close() needs.
hwagent_error *hwagent_label_set(const char *key, const char *value, hwagent_label *outer);
// Closes that label and any inside it.
void hwagent_label_close(hwagent_label outer);

// --- Counters: counting without sampling.

// Returns NULL if the event can be counted here.
hwagent_error *hwagent_event_check(const char *event);
// Visits the events that have names and can be counted here.
void hwagent_events_each(void (*visit)(const char *name, const char *description, void *context),
                         void *context);

typedef struct hwagent_counters hwagent_counters;

typedef struct {
    uint64_t value;
    // Nanoseconds in which the threads ran: while started, and of those while the event had a counter.
    uint64_t time_enabled, time_running;
    uint64_t estimate; // the value, scaled by the first over the second
    int is_user_only;  // what happened in the kernel is left out, for want of permission
} hwagent_count;

// Each takes up to 32 events, and gives counters that are stopped and at zero.
hwagent_error *hwagent_counters_for_current_thread(const char *const *events, size_t count,
                                                   hwagent_counters **out);
hwagent_error *hwagent_counters_for_threads(const pid_t *tids, size_t thread_count, const char *const *events,
                                            size_t count, hwagent_counters **out);
// With the threads that start later.
hwagent_error *hwagent_counters_for_process(const char *const *events, size_t count, hwagent_counters **out);
// Takes NULL.
void hwagent_counters_close(hwagent_counters *counters);

// Counts and times add up over all the periods from a start to a stop. A second start or stop does nothing.
hwagent_error *hwagent_counters_start(hwagent_counters *counters);
hwagent_error *hwagent_counters_stop(hwagent_counters *counters);
// Sets counts and times to zero, and leaves them started or stopped.
hwagent_error *hwagent_counters_reset(hwagent_counters *counters);
// Gives one count for each event, in order. A thread that reads its own hardware counters while they run
// makes no system call, where the kernel allows that.
hwagent_error *hwagent_counters_read(hwagent_counters *counters, hwagent_count *counts);

// --- Alarms: one call when a counter of the calling thread has advanced so far.

typedef struct hwagent_alarm hwagent_alarm;

// Runs on the alarm's thread, in a handler of SIGIO, so it must be async-signal-safe, and must return.
// `overshoot` is how much further the counter has gone. The counter stands still until the alarm is armed
// again.
typedef void hwagent_alarm_callback(hwagent_alarm *alarm, uint64_t overshoot, void *context);

// It is not armed yet. Only the calling thread may use it, and must close it before it ends.
hwagent_error *hwagent_alarm_create(const char *event, hwagent_alarm_callback *callback, void *context,
                                    hwagent_alarm **out);
// Takes the place of any earlier arming; a distance of 0 only cancels that. The callback may call this too.
// Returns 0 or an errno value.
int hwagent_alarm_arm(hwagent_alarm *alarm, uint64_t distance);
// Takes NULL.
void hwagent_alarm_close(hwagent_alarm *alarm);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
