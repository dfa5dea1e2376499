// A fair selection of the virtual threads.
//
// The JDK keeps them in sets, for its thread dumps: one for each executor and structured scope, and one for
// the rest. JNI reads those field by field, so no Java code runs and nothing is allocated in the heap.
#pragma once

#include "java/java.h"

enum census_field {
    CENSUS_SET_MAP,
    CENSUS_MAP_TABLE,
    CENSUS_NODE_HASH,
    CENSUS_NODE_KEY,
    CENSUS_NODE_NEXT,
    CENSUS_TREE_FIRST,
    CENSUS_MOVED_TABLE,
    CENSUS_REFERENT,
    CENSUS_EXECUTOR_THREADS,
    CENSUS_POOL_THREADS,
    CENSUS_SCOPE_FLOCK,
    CENSUS_SCOPE_PREVIOUS,
    CENSUS_FLOCK_THREADS,
    CENSUS_THREAD_SCOPES,
    CENSUS_THREAD_NAME,
    CENSUS_THREAD_ID,
    CENSUS_THREAD_BLOCKER,
    CENSUS_THREAD_STATE,
    CENSUS_THREAD_CONTINUATION,
    CENSUS_CONTINUATION_TAIL,
    CENSUS_CHUNK_PARENT,
    CENSUS_LOCK_OWNER,
    CENSUS_FIELD_COUNT
};

// It belongs to one thread, which is attached. Set the first four members, and leave the rest zero.
struct census {
    struct java *java;
    JNIEnv *jni;
    // The thread stands for `weight` threads. Returns false to end the round.
    bool (*visit)(void *context, jobject thread, uint64_t weight);
    void *context;

    jvmtiEnv *jvmti;
    jobject containers, root_threads; // sets, or null
    uintptr_t virtual_class, container_class;
    jfieldID fields[CENSUS_FIELD_COUNT];
    bool is_missing[CENSUS_FIELD_COUNT], is_over;
    struct draw {
        uint64_t stride, taken, estimate;
    } of_containers, of_threads;
    uint64_t random;
};

// Whether any virtual thread has been made. `class` starts as 0 and is kept between calls.
bool census_has_subjects(const struct hotspot *vm, uintptr_t *class);

void census_init(struct census *census);
void census_deinit(struct census *census);

// Visits about a thousand threads at most, and a few times as many when their number has leapt.
void census_take(struct census *census);

// These give null or 0 for an object that is null, and if this JDK has no such field.
jobject census_object(struct census *census, jobject holder, enum census_field field);
jlong census_long(struct census *census, jobject holder, enum census_field field);
jint census_int(struct census *census, jobject holder, enum census_field field);
