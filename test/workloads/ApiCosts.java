// Times the jar's calls, and prints nanoseconds for each. Args: how many values, events and threads to use.
import hwagent.Counters;
import hwagent.Label;
import hwagent.Profiler;
import java.util.Arrays;
import java.util.Locale;
import java.util.function.IntConsumer;

@SuppressWarnings("try")
public class ApiCosts {
    static volatile Object sink;

    // The best of five, after as many to warm up.
    static void time(String name, int calls, IntConsumer batch) {
        long best = Long.MAX_VALUE;
        for (int round = 0; round < 10; round++) {
            long start = System.nanoTime();
            batch.accept(calls);
            if (round >= 5) best = Math.min(best, System.nanoTime() - start);
        }
        System.out.printf(Locale.ROOT, "%s=%.1f%n", name, (double)best / calls);
    }

    static void each(String name, int calls, Runnable call) {
        time(name, calls, count -> {
            for (int i = 0; i < count; i++) call.run();
        });
    }

    static void label(String value) {
        try (Label label = Label.set("tenant", value)) {
        }
    }

    public static void main(String[] args) {
        String[] values = new String[Integer.parseInt(args[0])], events =
                                                                     new String[Integer.parseInt(args[1])];
        Arrays.setAll(values, i -> "tenant-" + i);
        Arrays.fill(events, "page-faults");
        long start = System.nanoTime();
        Profiler.status();
        System.out.println("load=" + (System.nanoTime() - start));
        for (int i = 0; i < Integer.parseInt(args[2]); i++) Stopwatch.start("idle", Waits::neverWake);
        time("label", 1 << 21, count -> {
            for (int i = 0; i < count; i++) label(values[i & values.length - 1]);
        });
        each("open", 20, () -> Counters.forCurrentThread(events).close());
        each("openProcess", 1, () -> Counters.forProcess("page-faults").close());
        try (Counters own = Counters.forCurrentThread(events);
             Counters all = Counters.forProcess("page-faults")) {
            each("startStop", 2000, () -> {
                own.start();
                own.stop();
            });
            own.start();
            all.start();
            each("read", 20000, () -> sink = own.read());
            each("reset", 2000, own::reset);
            each("readProcess", 5, () -> sink = all.read());
        }
        each("list", 1, () -> sink = Counters.availableEvents());
        each("record", 1, () -> {
            Profiler.start("quiet,cstack=no,file=out.html");
            Profiler.stop();
        });
        Profiler.start("quiet,cstack=no,file=out.html");
        each("pauseResume", 1, () -> {
            Profiler.pause();
            Profiler.resume();
        });
        each("status", 20, () -> sink = Profiler.status());
        each("dump", 1, Profiler::dump);
    }
}
