// Native half of Mixed.java. It is built with no frame pointers.
#include <fcntl.h>
#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int sink;

__attribute__((noinline)) static void call_java(JNIEnv *env, jclass class) {
    (*env)->CallStaticVoidMethod(env, class, (*env)->GetStaticMethodID(env, class, "callback", "()V"));
    sink = (*env)->ExceptionCheck(env);
}

__attribute__((noinline)) static void read_zeros(void) {
    static char buffer[1 << 20];
    int fd = open("/dev/zero", O_RDONLY);
    sink = (int)read(fd, buffer, sizeof(buffer));
    sink = close(fd);
}

JNIEXPORT void Java_Mixed_outer(JNIEnv *env, jclass class) {
    call_java(env, class);
    sink++;
}

JNIEXPORT void Java_Mixed_inner(JNIEnv *env, jclass class) {
    read_zeros();
    sink++;
}

JNIEXPORT void Java_Mixed_blockSignals(JNIEnv *env, jclass class, jboolean blocked) {
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, SIGTRAP);
    sigaddset(&ours, SIGPROF);
    pthread_sigmask(blocked ? SIG_BLOCK : SIG_UNBLOCK, &ours, nullptr);
}

JNIEXPORT void Java_Mixed_callKernelForLong(JNIEnv *env, jclass class) {
    enum {
        SIZE = 256 << 20
    };
    munmap(mmap(nullptr, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0),
           SIZE);
}

// As HotSpot does for a few instructions at its start.
JNIEXPORT void Java_Mixed_spinCheckingAlignment(JNIEnv *env, jclass class) {
#ifdef __x86_64__
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | 1 << 18);
    for (int i = 0; i < 200000000; i++)
        sink = i;
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~(1 << 18));
#endif
}

JNIEXPORT void Java_Mixed_crash(JNIEnv *env, jclass class) {
    static int *volatile nowhere;
    *nowhere = 1; // NOLINT(clang-analyzer-core.NullDereference)
}

static void *do_nothing(void *unused) {
    return unused;
}

// The child makes a thread, and runs the exit handlers.
JNIEXPORT jint Java_Mixed_forkAndExit(JNIEnv *env, jclass class) {
    int status = 0;
    pid_t child = fork();
    if (child == 0) {
        pthread_t thread;
        exit(pthread_create(&thread, nullptr, do_nothing, nullptr) == 0 && pthread_join(thread, nullptr) == 0
                 ? 5
                 : 1);
    }
    waitpid(child, &status, 0);
    return WEXITSTATUS(status);
}

// Unlike ProcessBuilder, it closes nothing and resets nothing. The child works before and after its exec.
JNIEXPORT jint Java_Mixed_forkAndRun(JNIEnv *env, jclass class, jstring script) {
    const char *text = (*env)->GetStringUTFChars(env, script, nullptr);
    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        read_zeros();
        _exit(execl("/bin/sh", "sh", "-c", text, nullptr));
    }
    waitpid(child, &status, 0);
    (*env)->ReleaseStringUTFChars(env, script, text);
    return status;
}

JNIEXPORT void Java_Mixed_exit(JNIEnv *env, jclass class, jint status) {
    exit(status);
}
