// The JVMTI entry points. The agent itself asks for no capability, and for no event that Java code raises as
// it runs: what needs those has an environment of its own.
#include "agent/agent.h"

#include <dlfcn.h>
#include <string.h>

#include "agent/java_fields.h"
#include "agent/tool.h"
#include "base/version.h"
#include "hotspot/flags.h"
#include "hotspot/thread.h"
#include "os/clock.h"
#include "os/process.h"

JNIEXPORT const char hwagent_version[] = HWAGENT_VERSION;

static struct {
    struct java java; // has libjvm once the layout is known
    pid_t pid;        // not zero once installed
    struct hotspot vm;
    struct recorder recorder;
    pthread_mutex_t mutex; // guards reading the layout, and installing
} agent = {.mutex = PTHREAD_MUTEX_INITIALIZER,
           .java.vm = &agent.vm,
           .recorder = {.mutex = PTHREAD_MUTEX_INITIALIZER, .java = &agent.java}};

static void finish(enum java_phase phase) {
    atomic_store(&agent.java.phase, phase);
    if (getpid() == agent.pid) // a forked child must not write our files
        recorder_finish(&agent.recorder);
}

static void on_exit_call(void) {
    finish(JAVA_GONE);
}

static void JNICALL on_vm_death(jvmtiEnv *jvmti, JNIEnv *jni) {
    (void)jvmti, (void)jni;
    finish(JAVA_DYING);
}

// Under ZGC, the name may be out of a signal handler's reach by the time of the thread's first sample.
static void JNICALL on_thread_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    (void)jvmti, (void)jni, (void)thread;
    sampler_note_own_name();
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    (void)thread;
    if (!hotspot_learn_threads(&agent.vm, jni))
        log_error(
            error_create("this JVM's layout is not understood: no thread-specific key holds its Thread"));
    log_error(java_fields_learn(&agent.vm, &agent.java, jni));
    java_go_live(&agent.java, jvmti, jni);
    sampler_note_own_name();
    atexit(on_exit_call); // native code may call exit() without telling the VM
}

// The first of these comes on the main thread, long before any Java code runs.
static void JNICALL on_generated_code(jvmtiEnv *jvmti, const char *name, const void *address, jint length) {
    (void)jvmti;
    if (!atomic_load(&agent.vm.knows_threads))
        hotspot_learn_threads(&agent.vm, nullptr);
    hotspot_add_stub(&agent.vm, name, (uintptr_t)address, (size_t)length);
}

static struct error *read_layout_now(JavaVM *java) {
    Dl_info library;
    void *libjvm = dladdr((void *)(*java)->GetEnv, &library)
                       ? dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                       : nullptr;
    struct vm_tables tables;
    TRY(vm_tables_init(&tables, libjvm));
    TRY(hotspot_init(&agent.vm, &tables));
    agent.java.machine = java;
    agent.java.libjvm = libjvm;
    return nullptr;
}

static struct error *read_layout(JavaVM *java) {
    pthread_mutex_lock(&agent.mutex);
    struct error *error = agent.java.libjvm ? nullptr : read_layout_now(java);
    pthread_mutex_unlock(&agent.mutex);
    return error;
}

// A JVM takes attaches a little before it has finished starting, and until then it gives no environment.
static struct error *get_jvmti(JavaVM *java, jvmtiEnv **jvmti) {
    uint64_t deadline = clock_now(CLOCK_MONOTONIC) + 10 * NS_PER_S;
    jint code;
    while ((code = (*java)->GetEnv(java, (void **)jvmti, JVMTI_VERSION_1_0)) == JNI_EDETACHED &&
           clock_now(CLOCK_MONOTONIC) < deadline)
        clock_sleep(5 * NS_PER_MS);
    return code == JNI_OK
               ? nullptr
               : error_create(code == JNI_EDETACHED ? "the JVM has not finished starting"
                                                    : "this JVM is not supported: it has no JVMTI");
}

// jni is null until the VM is running.
static struct error *listen_to_vm(jvmtiEnv *jvmti, JNIEnv *jni) {
    static const jvmtiEvent events[] = {JVMTI_EVENT_VM_INIT, JVMTI_EVENT_VM_DEATH,
                                        JVMTI_EVENT_DYNAMIC_CODE_GENERATED};
    jvmtiEventCallbacks callbacks = {.VMInit = on_vm_init,
                                     .VMDeath = on_vm_death,
                                     .ThreadStart = on_thread_start,
                                     .DynamicCodeGenerated = on_generated_code};
    if (jni)
        on_vm_init(jvmti, jni, nullptr);
    jvmtiError code = (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof(callbacks));
    for (size_t i = 0; i < ARRAY_SIZE(events) && !code; i++)
        code = (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, events[i], nullptr);
    if (agent.vm.heap.is_zgc && !code)
        code = (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_THREAD_START, nullptr);
    if (jni && !code)
        code = (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
    return code ? error_create("the JVM refuses to send its events: JVMTI error %d", code) : nullptr;
}

static struct error *install_now(JNIEnv *jni) {
    jvmtiEnv *jvmti;
    TRY(get_jvmti(agent.java.machine, &jvmti));
    TRY(sampler_install(&agent.vm));
    agent.pid = getpid();
    agent.java.loader = jni ? 0 : process_own_tid();
    vm_record_all_positions(&agent.vm, jni == nullptr);
    return listen_to_vm(jvmti, jni);
}

// Only a recording changes anything in the process.
static struct error *prepare_for(const struct request *request, JNIEnv *jni) {
    bool prepares = request->options.action == ACTION_START || request->options.action == ACTION_IDLE ||
                    request->at_launch;
    pthread_mutex_lock(&agent.mutex);
    struct error *error = prepares && !agent.pid ? install_now(jni) : nullptr;
    pthread_mutex_unlock(&agent.mutex);
    return error;
}

static bool is_wanted(const struct options *options) {
    CLEANUP(command_line_deinit) struct command_line command = {};
    if (options->jvms.wanted.globs.count || options->jvms.unwanted.globs.count)
        command_line_read(&command, "/proc/self/cmdline", vm_java_command(&agent.vm));
    return jvm_filter_keeps(&options->jvms, &command);
}

static bool carry_out(JavaVM *java, JNIEnv *jni, struct request *request) {
    struct error *error = read_layout(java);
    if (error || !is_wanted(&request->options))
        return request_answer(request, error, OUTCOME_IGNORED);
    error = prepare_for(request, jni);
    return error ? request_answer(request, error, OUTCOME_FAILED) : recorder_act(&agent.recorder, request);
}

static bool load(JavaVM *java, JNIEnv *jni, const char *text) {
    CLEANUP(request_deinit) struct request request;
    AUTO_TEXT struct text list = {};
    request_init(&request);
    request.at_launch = jni == nullptr;
    bool is_the_tools = tool_has_loaded(text);
    // A tool that has given up has said why. A JVM that outlives `hwagent run` starts all the same.
    if (is_the_tools && !tool_take_command(text, &request, &list))
        return request.at_launch;
    log_divert(is_the_tools ? &request.channel.sink : nullptr);
    struct error *error = is_the_tools ? options_parse_list(&request.options, &list, false)
                                       : options_parse(&request.options, text);
    return error ? request_answer(&request, error, OUTCOME_FAILED) : carry_out(java, jni, &request);
}

static struct error *find_machine(JavaVM **machine) {
    void *libjvm = dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD);
    jint (*list)(JavaVM **, jsize, jsize *) = libjvm ? dlsym(libjvm, "JNI_GetCreatedJavaVMs") : nullptr;
    jsize count = 0;
    return list && list(machine, 1, &count) == JNI_OK && count
               ? nullptr
               : error_create("this process has no JVM to profile");
}

// What would be logged as an error or an answer goes to the caller instead.
struct reply {
    struct log_sink sink;
    struct text *answer, errors;
};

static bool take_reply(struct log_sink *sink, enum log_level level, const char *text) {
    struct reply *reply = CONTAINER_OF(sink, struct reply, sink);
    struct text *out = level == LOG_ERROR ? &reply->errors : reply->answer;
    if (level != LOG_INFO)
        text_format(out, "%s%s", !out->bytes.count ? "" : level == LOG_ERROR ? "; " : "\n", text);
    return level != LOG_INFO;
}

struct error *agent_command(struct request *request, struct text *answer) {
    // Before the first recording there is no thread group of ours, and no phase is known.
    struct java java = {.phase = JAVA_LIVE, .group = agent.java.group};
    TRY(find_machine(&java.machine));
    CLEANUP(java_leave) struct java_visit visit;
    TRY(java_enter(&java, &visit));
    struct reply reply = {{take_reply}, answer};
    log_divert(&reply.sink);
    bool is_done = carry_out(java.machine, visit.jni, request);
    log_divert(nullptr);
    struct error *error =
        reply.errors.bytes.count || !is_done ? error_create("%s", text_string(&reply.errors)) : nullptr;
    text_deinit(&reply.errors);
    if (!is_done)
        return error;
    log_error(error);
    return nullptr;
}

struct error *agent_thread_id(JNIEnv *jni, jobject thread, pid_t *tid) {
    JavaVM *machine;
    if ((*jni)->GetJavaVM(jni, &machine) != JNI_OK)
        return error_create("the JVM does not answer");
    TRY(read_layout(machine));
    jclass class = (*jni)->FindClass(jni, "java/lang/Thread");
    jfieldID field = class ? (*jni)->GetFieldID(jni, class, "eetop", "J") : nullptr;
    if (java_failed(jni))
        return error_create("this JVM's layout is not understood: it has no field Thread.eetop");
    uintptr_t java_thread = (uintptr_t)(*jni)->GetLongField(jni, thread, field);
    *tid = java_thread ? vm_thread_id(&agent.vm, java_thread) : 0;
    return nullptr;
}

typedef jint JNICALL entry_point(JavaVM *vm, char *options, void *reserved);

void *agent_function_of_first_copy(const char *name, bool is_quiet) {
    void *first = dlopen(HWAGENT_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
    const char *version = first ? dlsym(first, "hwagent_version") : nullptr;
    if (!version || version == hwagent_version)
        return nullptr;
    if (strcmp(version, hwagent_version) != 0 && !is_quiet)
        log_info("version %s is already in this JVM, so it takes the command in place of %s", version,
                 hwagent_version);
    return dlsym(first, name);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    entry_point *first = agent_function_of_first_copy(__func__, tool_has_loaded(options));
    return first ? first(vm, options, reserved) : load(vm, nullptr, options) ? JNI_OK : JNI_ERR;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved) {
    entry_point *first = agent_function_of_first_copy(__func__, tool_has_loaded(options));
    JNIEnv *jni;
    if (first)
        return first(vm, options, reserved);
    return (*vm)->GetEnv(vm, (void **)&jni, JNI_VERSION_1_6) == JNI_OK && load(vm, jni, options) ? JNI_OK
                                                                                                 : JNI_ERR;
}
