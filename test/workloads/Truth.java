// Spins at the end of varied call chains, and prints the JVM's own stack trace of each, as collapsed frames
// with lines. Args: ms.
import java.util.Arrays;
import java.util.Set;
import java.util.TreeSet;

public class Truth {
    static final Set<String> TRACES = new TreeSet<>();
    static final Step[] STEPS = {new Direct(), new Locked(), new Guarded(), new Wide()};
    static volatile long sink;

    interface Step {
        long go(int depth, int steps);
    }

    static class Direct implements Step {
        public long go(int depth, int steps) { return small(depth, steps) + 1; }

        static long small(int depth, int steps) { return smaller(depth, steps) ^ 3; }

        static long smaller(int depth, int steps) { return next(depth, steps); }
    }

    static class Locked implements Step {
        public synchronized long go(int depth, int steps) { return next(depth, steps) - 1; }
    }

    static class Guarded implements Step {
        public long go(int depth, int steps) {
            try {
                return next(depth, steps);
            } finally {
                sink++;
            }
        }
    }

    static class Wide implements Step {
        public long go(int depth, int steps) { return manyArguments(1, 2, 3, 4, 5, 6, 7, 8, depth, steps); }

        static long manyArguments(long a, long b, long c, long d, long e, long f, long g, long h, int depth,
                                  int steps) {
            return next(depth, steps) + a + b + c + d + e + f + g + h;
        }
    }

    static long next(int depth, int steps) {
        if (depth == 0) return leaf(steps);
        return STEPS[depth % STEPS.length].go(depth - 1, steps);
    }

    static long leaf(int steps) {
        if (steps == 0) record
        ();
        long x = steps;
        for (int i = 0; i < steps; i++) x = x * 31 + (x >>> 7);
        return x;
    }

    static void record() {
        StackTraceElement[] frames = new Throwable().getStackTrace();
        String trace = "";
        for (StackTraceElement frame : Arrays.copyOfRange(frames, 2, frames.length))
            trace = frame.getClassName() + "." + frame.getMethodName() + ":" + frame.getLineNumber() + ";" +
                    trace;
        TRACES.add(trace + "Truth.leaf");
    }

    public static void main(String[] args) {
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000;
        for (int i = 0; i < 13 || System.nanoTime() < end; i++)
            sink += next(1 + i % 13, i % 13000 < 13 ? 0 : 3000);
        TRACES.forEach(System.out::println);
    }
}
