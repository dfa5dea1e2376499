package hwagent;

/**
 * Controls the JVM's one recording, whoever has started it. Any thread may call these. Each throws a {@link
 * ProfilerException} with the cause if it cannot be done, as when the recording's state does not allow it.
 *
 * <pre>{@code
 * Profiler.start("event=cpu,file=out.html");
 * work();
 * Profiler.stop();
 * }</pre>
 */
public final class Profiler {
    private Profiler() {}

    /**
     * Starts a recording. Nothing starts unless every event can be had. With {@code idle} it only prepares
     * the JVM, so that the code compiled from then on has exact lines.
     *
     * @param options those of the agent, such as {@code event=cycles,file=out.html}
     */
    public static void start(String options) {
        Native.require();
        Native.start(Native.terminable(options));
    }

    /** Stops sampling, and keeps the recording. */
    public static void pause() {
        Native.require();
        Native.setPaused(true);
    }

    /** Goes on with a paused recording. */
    public static void resume() {
        Native.require();
        Native.setPaused(false);
    }

    /** Writes the profile so far to the recording's files. */
    public static void dump() {
        Native.require();
        Native.dump(null);
    }

    /**
     * Writes the profile so far.
     *
     * @param file as for the option {@code file}: its ending picks the format
     */
    public static void dump(String file) {
        Native.require();
        Native.dump(Native.terminable(file));
    }

    /** Writes the recording's files and ends it. If they cannot be written, it is paused and kept. */
    public static void stop() {
        Native.require();
        Native.stop(null);
    }

    /**
     * Writes the profile and ends the recording. If it cannot be written, the recording is paused and kept.
     *
     * @param file as for the option {@code file}: its ending picks the format
     */
    public static void stop(String file) {
        Native.require();
        Native.stop(Native.terminable(file));
    }

    /**
     * Tells how the recording is doing.
     *
     * @return the state ({@code idle}, {@code waiting to start}, {@code running} or {@code paused}), and
     *     after a semicolon the quality statement
     */
    public static String status() {
        Native.require();
        return Native.text(Native.status());
    }
}
