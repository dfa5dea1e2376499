package hwagent;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** The native methods. Call {@link #require} before any of them. */
final class Native {
    private static volatile boolean isBound;

    private Native() {}

    static void require() {
        if (!isBound) bindOnce();
    }

    private static synchronized void bindOnce() {
        if (isBound) return;
        try {
            bind();
        } catch (UnsatisfiedLinkError noAgentYet) {
            Library.load();
            bind();
        }
        isBound = true;
    }

    static byte[] bytes(String text) { return text.getBytes(StandardCharsets.UTF_8); }

    /** For C, where a NUL would end it. */
    static byte[] terminable(String text) {
        if (text.indexOf(0) >= 0)
            throw new ProfilerException("a NUL is not allowed: " + text.replace('\0', '?'), null);
        return bytes(text);
    }

    static String text(byte[] bytes) { return new String(bytes, StandardCharsets.UTF_8); }

    /** The library calls this to throw. */
    private static void fail(byte[] message) { throw new ProfilerException(text(message), null); }

    static boolean isVirtual(Thread thread) {
        String name = thread.getClass().getName();
        return name.equals("java.lang.VirtualThread") ||
            name.equals("java.lang.ThreadBuilders$BoundVirtualThread");
    }

    private static native void bind();

    static native void start(byte[] options);
    static native void dump(byte[] file);
    static native void stop(byte[] file);
    static native void setPaused(boolean isPaused);
    static native byte[] status();

    static native ByteBuffer slots();
    /** For the calling platform thread if the id is 0. Returns -1 if there is no room. */
    static native int claimSlot(long virtualId);
    /** Returns the complement of the label's number if its value has not been kept. */
    static native int internLabel(int outer, byte[] key, byte[] value);

    static native void checkEvent(byte[] event);
    static native byte[] events();
    static native int threadId(Thread thread);
    static native long openCounters(byte[] events, int[] tids, boolean isProcess);
    static native void closeCounters(long counters);
    static native void setCounting(long counters, boolean runs);
    static native void resetCounters(long counters);
    static native void readCounters(long counters, long[] out, int count);
}
