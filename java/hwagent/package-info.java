/**
 * The hwagent profiler from inside a program: {@link hwagent.Profiler} records, {@link hwagent.Label} marks
 * work in the profile, and {@link hwagent.Counters} counts events without sampling.
 *
 * <p>The jar carries the native library. If the agent is in the JVM already, that one is used.
 */
package hwagent;
