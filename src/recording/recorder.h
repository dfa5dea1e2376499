// The state machine that every way in shares, moved by the actions in options and by the clock.
// Its functions may be called from any thread.
#pragma once

#include "recording/checkpoint.h"
#include "recording/keeper.h"
#include "recording/refiner.h"

enum recorder_state {
    RECORDER_IDLE,
    RECORDER_WAITING, // for the delay to pass, or for the compilers
    RECORDER_RUNNING,
    RECORDER_PAUSED,
    RECORDER_ABORTED,  // by a failure of the sampler's; it keeps what it has
    RECORDER_FINISHED, // the process is ending
};

// On CLOCK_MONOTONIC; 0 is never.
struct schedule {
    uint64_t start, stop, rotation, checkpoint;
    struct checkpoint_budget budget;
    uint64_t journal, part, part_period; // when to look at the journal's size, and when to write it anyway
    uint64_t saved_samples;
    bool has_complained; // of a checkpoint
};

struct recorder {
    pthread_mutex_t mutex;
    struct java *java;

    enum recorder_state state;
    // The rest is there unless it is idle.
    struct recording *recording;
    unsigned terms; // on which the tool started it

    struct schedule schedule;
    struct refiner *refiner; // or null
    struct keeper *keeper;   // or null
    struct keeper *leaving;  // to be joined once the mutex is free
};

struct request {
    struct options options;
    bool at_launch;
    struct channel channel; // its fd is -1 unless the tool has given the command
    unsigned terms;
    int lender; // or -1
};

void request_init(struct request *request);
void request_deinit(struct request *request);
// Logs the error, tells the tool, and returns whether there was none.
bool request_answer(struct request *request, struct error *error, enum outcome otherwise);

// Carries out the request's action and answers it. `start` takes over what it needs of the request. At the
// JVM's launch, an event that this machine cannot give does not fail it, unless the tool has asked.
bool recorder_act(struct recorder *recorder, struct request *request);

// Stops for good and writes what there is, logging any failure.
void recorder_finish(struct recorder *recorder);

// The rest is for schedule.c, with the mutex held.

// Stops sampling. If the sampler has failed, that is for good, and is logged the first time.
void recorder_pause(struct recorder *recorder);
// Forgets the recording.
void recorder_discard(struct recorder *recorder, enum outcome outcome);
// Writes the recording's own files, and then discards it. If that fails it is paused and kept.
[[nodiscard]] struct error *recorder_stop(struct recorder *recorder);
void recorder_dismiss_keeper(struct recorder *recorder, enum outcome outcome);
