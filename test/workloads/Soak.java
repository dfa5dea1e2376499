// Everything that can upset a profiler, at once and with checked results, until the standard input ends.
// Args: the folder of the native libraries; then a program to run again and again, if any, and its arguments.
// It redefines a class if it is given -javaagent for Redefine.
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntUnaryOperator;

@SuppressWarnings("restricted")
public class Soak {
    static final PrintStream OUT = System.out;
    static final Map<String, AtomicInteger> ROUNDS = new ConcurrentSkipListMap<>();
    static final ReentrantLock LOCK = new ReentrantLock();
    static final Object[] KEPT = new Object[256];

    interface Part {
        boolean isRight(int round) throws Throwable;
    }

    static void repeat(String name, int restMs, Part part) {
        AtomicInteger rounds = new AtomicInteger();
        ROUNDS.put(name, rounds);
        new Thread(null, () -> {
            try {
                for (; part.isRight(rounds.get()); rounds.incrementAndGet()) Thread.sleep(restMs);
            } catch (Throwable e) {
                e.printStackTrace(OUT);
            }
            OUT.println("Soak ok=false part=" + name);
            Runtime.getRuntime().halt(1);
        }, name, name.equals("overflow") ? 256 << 10 : 0).start();
    }

    // A class gets hot, and is compiled into its caller, whose code the next class then invalidates.
    static boolean unload(int round) throws Exception {
        IntUnaryOperator operator = (IntUnaryOperator) new Generated()
                                        .define(Generated.operator("U" + round, "hot" + round))
                                        .getConstructor()
                                        .newInstance();
        int wrong = 0, want = Generated.expected(20);
        for (int i = 0; i < 6000; i++) wrong += operator.applyAsInt(20) == want ? 0 : 1;
        if (round % 300 == 299) System.gc();
        return wrong == 0;
    }

    static int descend(int depth, boolean parks) {
        if (depth > 0) return descend(depth - 1, parks) + 1;
        if (parks) LockSupport.parkNanos(200_000);
        LOCK.lock();
        try {
            synchronized (KEPT) { KEPT[Generated.expected(3000) & 255] = new byte[2000]; }
        } finally {
            LOCK.unlock();
        }
        return 0;
    }

    static boolean runThreads(int count, Method startVirtual) throws Exception {
        AtomicInteger right = new AtomicInteger();
        Thread[] threads = new Thread[count];
        for (int i = 0; i < count; i++) {
            int depth = i * 7;
            Runnable task = () -> right.addAndGet(descend(depth, startVirtual != null) == depth ? 1 : 0);
            if (startVirtual != null)
                threads[i] = (Thread)startVirtual.invoke(null, task);
            else
                (threads[i] = new Thread(task)).start();
        }
        for (Thread thread : threads) thread.join();
        return right.get() == count;
    }

    static boolean overflow() {
        try {
            return Deep.endless(0) < 0;
        } catch (StackOverflowError expected) {
            Mixed.fault();
            return true;
        }
    }

    // The method that is replaced is on the stack.
    static boolean redefine(int round) throws Exception {
        Thread worker = new Thread(Redefine.Target::loop);
        Redefine.done = false;
        worker.start();
        Redefine.redefine(round);
        Redefine.done = true;
        worker.join();
        return true;
    }

    public static void main(String[] args) throws Exception {
        System.load(args[0] + "/libsignals.so");
        System.setOut(new PrintStream(new OutputStream() {
            public void write(int ignored) {}
        }));
        repeat("unload", 3, Soak::unload);
        repeat("churn", 5, round -> runThreads(4, null));
        repeat("overflow", 40, round -> overflow());
        repeat(
            "dlopen", 5,
            round -> Signals.useA(args[0] + "/libplugin_a.so") && Signals.useB(args[0] + "/libplugin_b.so"));
        repeat("fork", 500, round -> new ProcessBuilder("true").inheritIO().start().waitFor() == 0);
        if (Redefine.instrumentation != null) repeat("redefine", 200, Soak::redefine);
        if (Double.parseDouble(System.getProperty("java.specification.version")) >= 21) {
            Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);
            repeat("virtual", 3, round -> runThreads(40, start));
        }
        if (args.length > 1) {
            Method main = Class.forName(args[1]).getMethod("main", String[].class);
            repeat("program", 1,
                   round -> main.invoke(null, (Object)Arrays.copyOfRange(args, 2, args.length)) == null);
        }
        Busy.ready();
        while (System.in.read() >= 0) continue;
        // No part may be stuck. The program's round can be long.
        ROUNDS.remove("program");
        for (AtomicInteger rounds : ROUNDS.values())
            for (int before = rounds.get(); rounds.get() == before;) Thread.sleep(5);
        OUT.println("Soak ok=true " + ROUNDS);
        System.exit(0);
    }
}
