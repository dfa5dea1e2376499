// Native half of Counted.java.
#include <jni.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

volatile uint64_t counted_variable = 1;
static int counter;

__attribute__((noinline)) void counted_function(void) {
    __asm__ volatile("nop; nop; nop; nop" ::: "memory");
}

// The descriptor is not open. It is there for a filter to tell the callers apart.
JNIEXPORT void Java_Counted_callKernel(JNIEnv *env, jclass class, jint times, jint descriptor) {
    for (int i = 0; i < times; i++)
        syscall(SYS_fsync, descriptor);
}

JNIEXPORT void Java_Counted_callFunction(JNIEnv *env, jclass class, jint times) {
    for (int i = 0; i < times; i++)
        counted_function();
}

JNIEXPORT void Java_Counted_writeVariable(JNIEnv *env, jclass class, jint times) {
    for (int i = 0; i < times; i++)
        counted_variable = (uint64_t)i;
}

JNIEXPORT void Java_Counted_touchPages(JNIEnv *env, jclass class, jint pages) {
    size_t page = (size_t)getpagesize(), size = (size_t)pages * page;
    volatile char *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += page)
        memory[at] = 1;
    munmap((void *)memory, size);
}

// Exactly that many thousand instructions, half of them conditional branches, and a few more.
JNIEXPORT void Java_Counted_loop(JNIEnv *env, jclass class, jint thousands) {
    uint64_t rounds = (uint64_t)thousands * 500;
#ifdef __x86_64__
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds)::"cc");
#else
    __asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(rounds)::"cc");
#endif
}

// This thread's instructions in user mode, by a counter of its own.
JNIEXPORT void Java_Counted_startCounting(JNIEnv *env, jclass class) {
    struct perf_event_attr attr = {
        .size = sizeof(attr), .config = PERF_COUNT_HW_INSTRUCTIONS, .exclude_kernel = 1};
    counter = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
}

JNIEXPORT jlong Java_Counted_stopCounting(JNIEnv *env, jclass class) {
    jlong count;
    return read(counter, &count, sizeof(count)) == sizeof(count) ? count : -1;
}
