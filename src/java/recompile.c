#include "java/recompile.h"

#include <string.h>

#include "base/util.h"
#include "native/search.h"

struct job {
    jvmtiEnv *jvmti;
    JNIEnv *jni;
    const struct strings *names;
    bool *is_looping; // by the id of a name
    VEC(jclass) chosen;
};

// The id of the class's name, or 0.
static uint32_t find_name(const struct job *job, jclass class) {
    char *signature;
    if ((*job->jvmti)->GetClassSignature(job->jvmti, class, &signature, nullptr))
        return 0;
    uint32_t id = signature[0] == 'L' ? strings_find(job->names, signature + 1, strlen(signature) - 2) : 0;
    (*job->jvmti)->Deallocate(job->jvmti, (unsigned char *)signature);
    return id;
}

// Any byte is tried as the start of an instruction, so this can only err towards yes.
static bool may_loop(jvmtiEnv *jvmti, jmethodID method) {
    enum {
        IFEQ = 153,
        JSR = 168,
        TABLESWITCH = 170,
        LOOKUPSWITCH = 171,
        IFNULL = 198,
        JSR_W = 201
    };
    jint size;
    unsigned char *code;
    jvmtiError error = (*jvmti)->GetBytecodes(jvmti, method, &size, &code);
    if (error)
        return error != JVMTI_ERROR_NATIVE_METHOD;
    bool may = false;
    for (jint i = 0; i + 2 < size && !may; i++) {
        bool jumps = in_range(code[i], IFEQ, JSR + 1) || in_range(code[i], IFNULL, JSR_W + 1);
        may = code[i] == TABLESWITCH || code[i] == LOOKUPSWITCH ||
              (jumps && (int16_t)(code[i + 1] << 8 | code[i + 2]) <= 0);
    }
    (*jvmti)->Deallocate(jvmti, code);
    return may;
}

static jvmtiError mark_looping(const struct job *job, jthread thread) {
    enum {
        DEEPEST = 2048
    };
    jvmtiEnv *jvmti = job->jvmti;
    AUTO_FREE jvmtiFrameInfo *frames = malloc(DEEPEST * sizeof(*frames));
    jint count = 0;
    // The frames that last are the outermost.
    jvmtiError code = frames ? (*jvmti)->GetStackTrace(jvmti, thread, 0, DEEPEST, frames, &count)
                             : JVMTI_ERROR_OUT_OF_MEMORY;
    if (!code && count == DEEPEST)
        code = (*jvmti)->GetStackTrace(jvmti, thread, -DEEPEST, DEEPEST, frames, &count);
    for (jint i = 0; !code && i < count; i++) {
        jclass class;
        if ((*jvmti)->GetMethodDeclaringClass(jvmti, frames[i].method, &class))
            continue;
        uint32_t id = find_name(job, class);
        job->is_looping[id] |= id && may_loop(jvmti, frames[i].method);
        (*job->jni)->DeleteLocalRef(job->jni, class);
    }
    return code == JVMTI_ERROR_THREAD_NOT_ALIVE ? JVMTI_ERROR_NONE : code;
}

static jvmtiError choose(struct job *job) {
    jvmtiEnv *jvmti = job->jvmti;
    jint count = 0;
    jobject *objects = nullptr;
    jvmtiError code = (*jvmti)->GetAllThreads(jvmti, &count, &objects);
    for (jint i = 0; !code && i < count; i++)
        code = mark_looping(job, objects[i]);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)objects);
    if (code || (code = (*jvmti)->GetLoadedClasses(jvmti, &count, &objects)))
        return code;
    for (jint i = 0; i < count; i++) {
        uint32_t id = find_name(job, objects[i]);
        jboolean can = false;
        if (!id || job->is_looping[id] || (*jvmti)->IsModifiableClass(jvmti, objects[i], &can) || !can ||
            !vec_push(&job->chosen, objects[i]))
            (*job->jni)->DeleteLocalRef(job->jni, objects[i]);
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)objects);
    return JVMTI_ERROR_NONE;
}

// This is the state in which an older JVM starts. The next retransformation reads it, and sets it again.
static void forget_dependencies(void) {
    struct found_symbol flag = {};
    if (!error_dismiss(symbol_search("libjvm", "_ZN11JvmtiExport30_all_dependencies_are_recordedE", &flag)) &&
        flag.address && flag.size == sizeof(bool))
        *(volatile bool *)flag.address = false;
    text_deinit(&flag.path);
}

static jvmtiError retransform(struct job *job) {
    jvmtiEnv *jvmti = job->jvmti;
    jvmtiError code = (*jvmti)->AddCapabilities(
        jvmti, &(jvmtiCapabilities){.can_retransform_classes = 1, .can_get_bytecodes = 1});
    if (code)
        return code;
    if (!job->names) {
        jclass harmless = (*job->jni)->FindClass(job->jni, "java/lang/Void");
        (*job->jni)->ExceptionClear(job->jni);
        forget_dependencies();
        return (*jvmti)->RetransformClasses(jvmti, 1, &harmless);
    }
    code = job->is_looping ? choose(job) : JVMTI_ERROR_OUT_OF_MEMORY;
    return code || !job->chosen.count
               ? code
               : (*jvmti)->RetransformClasses(jvmti, (jint)job->chosen.count, job->chosen.items);
}

struct error *recompile(struct java *java, const struct strings *classes) {
    AUTO_FREE bool *is_looping = classes ? calloc(strings_count(classes), sizeof(bool)) : nullptr;
    CLEANUP(java_leave) struct java_visit visit;
    TRY(java_enter(java, &visit));
    struct job job = {.jni = visit.jni, .names = classes, .is_looping = is_looping};
    jvmtiError code = JVMTI_ERROR_NOT_AVAILABLE;
    if ((*java->machine)->GetEnv(java->machine, (void **)&job.jvmti, JVMTI_VERSION_1_1) == JNI_OK) {
        code = retransform(&job);
        (*job.jvmti)->DisposeEnvironment(job.jvmti);
    }
    vec_deinit(&job.chosen);
    return code ? error_create("precise: the JVM refuses to retransform a class: JVMTI error %d", code)
                : nullptr;
}
