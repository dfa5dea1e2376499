import hwagent.jmh.JmhProfiler;

/** JMH finds a profiler by its class's name, so this is {@code -prof hwagent}. */
public final class hwagent extends JmhProfiler {
    public hwagent() { super(""); }

    public hwagent(String options) { super(options); }
}
