// The native methods of the class hwagent.Native, over the C API. Text crosses as UTF-8 bytes, since JNI's
// own strings are not that.
#include <string.h>

#include "agent/agent.h"
#include "agent/api.h"
#include "engine/counted.h"
#include "sampler/labels.h"

enum {
    COUNT_WORDS = 5 // in the array of Reading
};

// Null for null, and with an exception pending if memory is short.
static char *text_from(JNIEnv *jni, jbyteArray bytes) {
    jsize length = bytes ? (*jni)->GetArrayLength(jni, bytes) : 0;
    char *text = bytes ? calloc((size_t)length + 1, 1) : nullptr;
    if (text)
        (*jni)->GetByteArrayRegion(jni, bytes, 0, length, (jbyte *)text);
    else if (bytes)
        (*jni)->ThrowNew(jni, (*jni)->FindClass(jni, "java/lang/OutOfMemoryError"), "native memory");
    return text;
}

static jbyteArray bytes_from(JNIEnv *jni, const char *text, size_t length) {
    jbyteArray bytes = (*jni)->NewByteArray(jni, (jsize)length);
    if (bytes)
        (*jni)->SetByteArrayRegion(jni, bytes, 0, (jsize)length, (const jbyte *)text);
    return bytes;
}

// Throws the error, if there is one, and returns whether there was.
static bool fails(JNIEnv *jni, jclass class, hwagent_error *error) {
    if (!error)
        return false;
    const char *message = hwagent_error_message(error);
    jmethodID fail = (*jni)->GetStaticMethodID(jni, class, "fail", "([B)V");
    jbyteArray bytes = fail ? bytes_from(jni, message, strlen(message)) : nullptr;
    if (bytes)
        (*jni)->CallStaticVoidMethod(jni, class, fail, bytes);
    hwagent_error_free(error);
    return true;
}

#define TAKING_TEXT(name, function)                                                                          \
    static void JNICALL name(JNIEnv *jni, jclass class, jbyteArray bytes) {                                  \
        AUTO_FREE char *text = text_from(jni, bytes);                                                        \
        if (text || !bytes)                                                                                  \
            fails(jni, class, function(text));                                                               \
    }

TAKING_TEXT(start, hwagent_start)
TAKING_TEXT(dump, hwagent_dump)
TAKING_TEXT(stop, hwagent_stop)
TAKING_TEXT(check_event, hwagent_event_check)

static void JNICALL set_paused(JNIEnv *jni, jclass class, jboolean is_paused) {
    fails(jni, class, is_paused ? hwagent_pause() : hwagent_resume());
}

static jbyteArray JNICALL status(JNIEnv *jni, jclass class) {
    AUTO_FREE char *line = nullptr;
    return fails(jni, class, hwagent_status(&line)) ? nullptr : bytes_from(jni, line, strlen(line));
}

// --- Labels

static jobject JNICALL slots(JNIEnv *jni, jclass class) {
    void *memory = (void *)label_slots();
    return fails(jni, class, api_error(memory ? nullptr : &error_no_memory))
               ? nullptr
               : (*jni)->NewDirectByteBuffer(jni, memory, LABEL_SLOTS * sizeof(uint64_t));
}

static jint JNICALL claim_slot(JNIEnv *jni, jclass class, jlong virtual_id) {
    (void)jni, (void)class;
    _Atomic uint64_t *slot =
        virtual_id ? label_claim_slot(label_key(0, (uint64_t)virtual_id)) : label_own_slot();
    return slot ? (jint)(slot - label_slots()) : -1;
}

static jint JNICALL intern_label(JNIEnv *jni, jclass class, jint outer, jbyteArray key_bytes,
                                 jbyteArray value_bytes) {
    AUTO_FREE char *key = text_from(jni, key_bytes);
    AUTO_FREE char *value = key ? text_from(jni, value_bytes) : nullptr;
    uint32_t id = 0;
    bool is_own = false;
    if (value)
        fails(jni, class,
              api_error(label_intern(
                  (uint32_t)outer, (struct name){key, (size_t)(*jni)->GetArrayLength(jni, key_bytes)},
                  (struct name){value, (size_t)(*jni)->GetArrayLength(jni, value_bytes)}, &id, &is_own)));
    return is_own ? (jint)id : ~(jint)id;
}

// --- Counters

static void add_event(const char *name, const char *description, void *context) {
    (void)description;
    text_format(context, "%s\n", name);
}

static jbyteArray JNICALL events(JNIEnv *jni, jclass class) {
    AUTO_TEXT struct text lines = {};
    hwagent_events_each(add_event, &lines);
    return fails(jni, class, api_error(lines.failed ? &error_no_memory : nullptr))
               ? nullptr
               : bytes_from(jni, text_string(&lines), lines.bytes.count);
}

static jint JNICALL thread_id(JNIEnv *jni, jclass class, jobject thread) {
    pid_t tid = 0;
    fails(jni, class, api_error(agent_thread_id(jni, thread, &tid)));
    return tid;
}

// The names each end with a NUL. Without tids it is the process, or else the calling thread.
static jlong JNICALL open_counters(JNIEnv *jni, jclass class, jbyteArray bytes, jintArray tids,
                                   jboolean is_process) {
    AUTO_FREE char *list = text_from(jni, bytes);
    const char *names[MAX_COUNTED + 1];
    size_t count = 0;
    if (!list)
        return 0;
    for (const char *name = list, *end = list + (*jni)->GetArrayLength(jni, bytes);
         name < end && count < ARRAY_SIZE(names); name += strlen(name) + 1)
        names[count++] = name;
    hwagent_counters *counters = nullptr;
    jint *ids = tids ? (*jni)->GetIntArrayElements(jni, tids, nullptr) : nullptr;
    if (tids && !ids)
        return 0;
    hwagent_error *error = ids ? hwagent_counters_for_threads(ids, (size_t)(*jni)->GetArrayLength(jni, tids),
                                                              names, count, &counters)
                           : is_process ? hwagent_counters_for_process(names, count, &counters)
                                        : hwagent_counters_for_current_thread(names, count, &counters);
    if (ids)
        (*jni)->ReleaseIntArrayElements(jni, tids, ids, JNI_ABORT);
    fails(jni, class, error);
    return (jlong)counters;
}

static void JNICALL close_counters(JNIEnv *jni, jclass class, jlong counters) {
    (void)jni, (void)class;
    hwagent_counters_close((hwagent_counters *)counters);
}

static void JNICALL set_counting(JNIEnv *jni, jclass class, jlong counters, jboolean runs) {
    fails(jni, class, (runs ? hwagent_counters_start : hwagent_counters_stop)((hwagent_counters *)counters));
}

static void JNICALL reset_counters(JNIEnv *jni, jclass class, jlong counters) {
    fails(jni, class, hwagent_counters_reset((hwagent_counters *)counters));
}

static void JNICALL read_counters(JNIEnv *jni, jclass class, jlong counters, jlongArray out, jint count) {
    hwagent_count counts[MAX_COUNTED];
    jlong words[MAX_COUNTED * COUNT_WORDS], *word = words;
    if (fails(jni, class, hwagent_counters_read((hwagent_counters *)counters, counts)))
        return;
    for (const hwagent_count *one = counts; one < counts + count; one++, word += COUNT_WORDS)
        memcpy(
            word,
            (uint64_t[]){one->value, one->time_enabled, one->time_running, one->estimate, one->is_user_only},
            COUNT_WORDS * sizeof(*word));
    (*jni)->SetLongArrayRegion(jni, out, 0, count * COUNT_WORDS, words);
}

JNIEXPORT void JNICALL Java_hwagent_Native_bind(JNIEnv *jni, jclass class);

// The JVM finds this in an agent's library too. Each class loader's copy of the class is bound to the one
// agent.
JNIEXPORT void JNICALL Java_hwagent_Native_bind(JNIEnv *jni, jclass class) {
    static const JNINativeMethod methods[] = {
        {"start", "([B)V", start},
        {"dump", "([B)V", dump},
        {"stop", "([B)V", stop},
        {"setPaused", "(Z)V", set_paused},
        {"status", "()[B", status},
        {"slots", "()Ljava/nio/ByteBuffer;", slots},
        {"claimSlot", "(J)I", claim_slot},
        {"internLabel", "(I[B[B)I", intern_label},
        {"checkEvent", "([B)V", check_event},
        {"events", "()[B", events},
        {"threadId", "(Ljava/lang/Thread;)I", thread_id},
        {"openCounters", "([B[IZ)J", open_counters},
        {"closeCounters", "(J)V", close_counters},
        {"setCounting", "(JZ)V", set_counting},
        {"resetCounters", "(J)V", reset_counters},
        {"readCounters", "(J[JI)V", read_counters},
    };
    typeof(&Java_hwagent_Native_bind) first = agent_function_of_first_copy(__func__, false);
    if (first)
        first(jni, class);
    else
        (*jni)->RegisterNatives(jni, class, methods, ARRAY_SIZE(methods));
}
