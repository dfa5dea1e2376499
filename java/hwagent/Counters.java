package hwagent;

import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;

/**
 * Counts up to 32 perf events, without sampling. The counters begin stopped and at zero, and add up over all
 * the periods from a start to a stop. They hold descriptors until they are closed.
 *
 * <pre>{@code
 * try (Counters counters = Counters.forCurrentThread("instructions", "page-faults")) {
 *     counters.start();
 *     work();
 *     counters.stop();
 *     long faults = counters.read().value("page-faults");
 * }
 * }</pre>
 *
 * <p>Any thread may use them. What cannot be done throws a {@link ProfilerException} with the cause. The
 * kernel does not know virtual threads, so they are refused.
 */
public final class Counters implements AutoCloseable {
    private final List<String> events;
    private long handle;

    private Counters(String[] events, int[] tids, boolean isProcess) {
        Native.require();
        this.events = Collections.unmodifiableList(Arrays.asList(events.clone()));
        StringBuilder names = new StringBuilder();
        for (String event : this.events) names.append(Native.text(Native.terminable(event))).append('\0');
        handle = Native.openCounters(Native.bytes(names.toString()), tids, isProcess);
    }

    /**
     * Lists the events that have names and can be counted here.
     *
     * @return their names
     */
    public static List<String> availableEvents() {
        Native.require();
        String lines = Native.text(Native.events());
        return lines.isEmpty() ? Collections.emptyList() : Arrays.asList(lines.split("\n"));
    }

    /**
     * Throws the cause and the remedy unless an event can be counted here.
     *
     * @param event spelled as for the option {@code event}
     */
    public static void check(String event) {
        Native.require();
        Native.checkEvent(Native.terminable(event));
    }

    /**
     * Tells whether an event can be counted here.
     *
     * @param event spelled as for the option {@code event}
     * @return whether {@link #check} would pass
     */
    public static boolean isAvailable(String event) {
        try {
            check(event);
            return true;
        } catch (ProfilerException refusal) {
            return false;
        }
    }

    private static void refuseVirtual(Thread thread) {
        if (Native.isVirtual(thread))
            throw new ProfilerException(
                "cannot count " + thread + ": a virtual thread shares its carriers with others", null);
    }

    /**
     * Counts the calling thread. It reads its own hardware counters with no system call, where the kernel
     * allows that.
     *
     * @param events spelled as for the option {@code event}
     * @return the counters
     */
    public static Counters forCurrentThread(String... events) {
        refuseVirtual(Thread.currentThread());
        return new Counters(events, null, false);
    }

    /**
     * Counts some threads together. One that ends keeps its part.
     *
     * @param threads platform threads that are alive
     * @param events spelled as for the option {@code event}
     * @return the counters
     */
    public static Counters forThreads(Collection<? extends Thread> threads, String... events) {
        Native.require();
        return new Counters(events, threads.stream().mapToInt(Counters::kernelId).toArray(), false);
    }

    private static int kernelId(Thread thread) {
        refuseVirtual(thread);
        // A thread takes its own monitor to end.
        synchronized (thread) {
            int tid = thread.isAlive() ? Native.threadId(thread) : 0;
            if (tid == 0) throw new ProfilerException("cannot count " + thread + ": it is not alive", null);
            return tid;
        }
    }

    /**
     * Counts all the threads of the process, the JVM's own and those that start later included.
     *
     * @param events spelled as for the option {@code event}
     * @return the counters
     */
    public static Counters forProcess(String... events) { return new Counters(events, null, true); }

    private long open() {
        if (handle == 0) throw new IllegalStateException("the counters are closed");
        return handle;
    }

    /** Starts counting, unless it has been. */
    public synchronized void start() { Native.setCounting(open(), true); }

    /** Stops counting, unless it has been. */
    public synchronized void stop() { Native.setCounting(open(), false); }

    /** Sets counts and times to zero, and leaves the counters started or stopped. */
    public synchronized void reset() { Native.resetCounters(open()); }

    /**
     * Reads the counters, started or stopped.
     *
     * @return all since they were made or reset
     */
    public synchronized Reading read() {
        long[] words = new long[events.size() * Reading.WORDS];
        Native.readCounters(open(), words, events.size());
        return new Reading(events, words);
    }

    /** Releases the counters. A second call does nothing. */
    @Override
    public synchronized void close() {
        Native.closeCounters(handle);
        handle = 0;
    }
}
