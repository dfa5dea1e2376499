// The types in a JFR file of ours, and the metadata event that describes them.
//
// Readers know the JDK's and async-profiler's events by name, and some read their fields by position, so
// those have exactly the usual fields. All else about a sample is in a hwagent.Sample beside it.
#pragma once

#include "base/text.h"

// The first two are the format's own.
enum jfr_type {
    JFR_METADATA,
    JFR_CHECKPOINT,
    JFR_BOOLEAN = 4,
    JFR_INT,
    JFR_LONG,
    JFR_STRING,
    JFR_THREAD,
    JFR_GROUP,
    JFR_CLASS,
    JFR_LOADER,
    JFR_PACKAGE,
    JFR_SYMBOL,
    JFR_METHOD,
    JFR_FRAME_TYPE,
    JFR_FRAME,
    JFR_STACK,
    JFR_STATE,
    JFR_LABEL,
    JFR_CONTENT_TYPE,
    JFR_TIMESTAMP,
    JFR_TIMESPAN,
    JFR_DATA_AMOUNT,
    JFR_SAMPLE,
    JFR_EXECUTION,
    JFR_WALL,
    JFR_ALLOCATION,
    JFR_LIVE,
    JFR_MONITOR,
    JFR_PARK,
    JFR_TYPE_COUNT
};

void jfr_add_string(struct text *out, const char *string);

// Appends the event, without its size.
void jfr_add_metadata(struct text *out);
