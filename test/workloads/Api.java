// Uses the jar, and prints what it finds. Args: a part, and that part's.
import hwagent.Counters;
import hwagent.Label;
import hwagent.Profiler;
import hwagent.ProfilerException;
import hwagent.Reading;
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.channels.FileChannel;
import java.nio.file.Paths;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;

@SuppressWarnings("try")
public class Api {
    static void burn(long ms) {
        long end = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() + ms * 1_000_000;
        while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < end) Waits.spin(200_000);
    }

    static void before() { burn(100); }

    static void first() { burn(100); }

    static void paused() { burn(100); }

    static void second() { burn(100); }

    static void refused(String name, Runnable part) {
        try {
            part.run();
            System.out.println(name + ": accepted");
        } catch (ProfilerException | IllegalStateException | IllegalArgumentException refusal) {
            System.out.println(name + ": " + refusal.getMessage());
        }
    }

    static void record() {
        before();
        System.out.println("at first: " + Profiler.status());
        refused("idle stop", Profiler::stop);
        refused("typo", () -> Profiler.start("evnet=cpu"));
        refused("action", () -> Profiler.start("stop"));
        refused("folder", () -> Profiler.start("file=missing/out.html"));
        Profiler.start("interval=1ms,file=out.collapsed");
        refused("twice", () -> Profiler.start(""));
        first();
        Profiler.pause();
        System.out.println("then: " + Profiler.status());
        paused();
        Profiler.dump("a, \"b\" \ud83d\ude00.collapsed");
        Profiler.resume();
        second();
        refused("bad stop", () -> Profiler.stop("missing/out.html"));
        Profiler.stop();
    }

    // Another class loader has a copy of the jar's classes.
    static void stopElsewhere() throws Exception {
        first();
        URL jar = Profiler.class.getProtectionDomain().getCodeSource().getLocation();
        try (URLClassLoader loader = new URLClassLoader(new URL[] {jar}, null)) {
            loader.loadClass("hwagent.Profiler").getMethod("stop").invoke(null);
        }
        System.out.println("at last: " + Profiler.status());
    }

    static void labelled() throws Exception {
        try (Label tenant = Label.set("tenant", "a;b]\n"); Label job = Label.set("job", 7)) {
            Profiler.start("event=cpu,interval=1ms,wall=2ms,lock,threads,file=%e.collapsed" +
                           System.getProperty("more", ""));
            first();
            try (Label inner = Label.set("tenant", "inner")) {
                second();
                Waits.Gate gate = new Waits.Gate();
                synchronized (gate) {
                    Stopwatch.start("waiter", () -> {
                        Label.set("job", "waiting");
                        Waits.enter(gate);
                    });
                    for (int i = 0; i < 3; i++) Waits.longNap(72);
                }
                Allocations.small(16 << 20);
            }
            Label outer = Label.set("outer", 1), forgotten = Label.set("forgotten", 1);
            Stopwatch.start("stranger", () -> refused("stranger", outer::close)).join();
            outer.close();
            forgotten.close();
            paused();
        }
        before();
        refused("key", () -> Label.set("tid", 1));
    }

    static void manyValues(int count) {
        Profiler.start("event=page-faults,interval=1,threads,file=out.collapsed");
        for (int i = 0; i < count; i++) try (Label label = Label.set("request", i)) {
                touch(1);
            }
        try (Label label = Label.set("request", 5); Label other = Label.set("fresh", "kept")) {
            touch(1);
        }
    }

    // Each write to a private mapping is one fault, whatever the size of the kernel's pages.
    static void touch(int pages) {
        try (FileChannel file = FileChannel.open(Paths.get("pages"), StandardOpenOption.READ,
                                                 StandardOpenOption.WRITE, StandardOpenOption.CREATE)) {
            java.nio.ByteBuffer memory = file.map(FileChannel.MapMode.PRIVATE, 0, (long)pages << 16);
            for (int i = 0; i < pages; i++) memory.put(i << 16, (byte)1);
        } catch (java.io.IOException e) {
            throw new IllegalStateException(e);
        }
    }

    static void print(String name, Counters counters) {
        Reading reading = counters.read();
        System.out.println(name + "Faults=" + reading.value("page-faults") + " " + name +
                           "Time=" + reading.value("Task-Clock") + " " + name +
                           "Enabled=" + reading.timeEnabled("page-faults"));
    }

    static void count() throws Exception {
        touch(2000);
        burn(1);
        CountDownLatch go = new CountDownLatch(1);
        Stopwatch.Part part = () -> {
            go.await();
            touch(2000);
        };
        Thread one = Stopwatch.start("one", part), two = Stopwatch.start("two", part),
               three = Stopwatch.start("three", part);
        try (Counters own = Counters.forCurrentThread("page-faults", "task-clock");
             Counters some = Counters.forThreads(Arrays.asList(one, two, one), "page-faults", "task-clock");
             Counters all = Counters.forProcess("page-faults", "task-clock")) {
            print("new", own);
            for (Counters counters : new Counters[] {own, some, all}) counters.start();
            touch(2000);
            own.stop();
            touch(2000);
            go.countDown();
            for (Thread thread : new Thread[] {one, two, three, Stopwatch.start("late", part)}) thread.join();
            own.start();
            touch(2000);
            print("own", own);
            print("some", some);
            print("all", all);
            own.reset();
            burn(100);
            print("reset", own);
            refused("other event", () -> own.read().value("cycles"));
        }
        refused("ended", () -> Counters.forThreads(Arrays.asList(one), "page-faults"));
        refused("unknown", () -> Counters.forCurrentThread("page-fauls"));
        refused("sampled", () -> Counters.check("wall"));
        refused("none", () -> Counters.forProcess());
        Counters closed = Counters.forCurrentThread("page-faults");
        closed.close();
        closed.close();
        refused("closed", closed::read);
        System.out.println("listed: " + Counters.availableEvents().contains("page-faults") + " " +
                           Counters.isAvailable("faults"));
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("record")) record
        ();
        if (args[0].equals("elsewhere")) stopElsewhere();
        if (args[0].equals("labels")) labelled();
        if (args[0].equals("values")) manyValues(Integer.parseInt(args[1]));
        if (args[0].equals("count")) count();
    }
}
