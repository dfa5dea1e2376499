// Native half of Waits.java: a page fault that takes a known time, and a process that is not dumpable.
#include <fcntl.h>
#include <jni.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static char *page;
static int faults;

static void *supply_slowly(void *unused) {
    for (struct uffd_msg message; read(faults, &message, sizeof(message)) > 0;) {
        usleep(19000);
        ioctl(faults, UFFDIO_ZEROPAGE, &(struct uffdio_zeropage){{(uintptr_t)page, (size_t)getpagesize()}});
    }
    return unused;
}

JNIEXPORT jboolean Java_Waits_prepareFaults(JNIEnv *jni, jclass class) {
    size_t size = (size_t)getpagesize();
    pthread_t thread;
    page = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    faults = (int)syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY);
    return faults >= 0 && ioctl(faults, UFFDIO_API, &(struct uffdio_api){UFFD_API}) == 0 &&
           ioctl(faults, UFFDIO_REGISTER,
                 &(struct uffdio_register){{(uintptr_t)page, size}, UFFDIO_REGISTER_MODE_MISSING}) == 0 &&
           pthread_create(&thread, nullptr, supply_slowly, nullptr) == 0;
}

JNIEXPORT void Java_Waits_touchSlowPage(JNIEnv *jni, jclass class) {
    madvise(page, (size_t)getpagesize(), MADV_DONTNEED);
    (void)*(volatile char *)page;
}

JNIEXPORT void Java_Waits_becomeUndumpable(JNIEnv *jni, jclass class) {
    prctl(PR_SET_DUMPABLE, 0);
}
