// Allocates, contends or sleeps at a depth, and prints the CPU time that the process has taken in each round,
// without that of the lock's holder. A round is 4 kB, one wait, or 10 ms in which 200 threads each wake
// twice. Args: alloc, monitor, lock or pool; depth; rounds.
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

public class Costs {
    static final ReentrantLock lock = new ReentrantLock();
    static final Object monitor = new Object();
    static volatile Object sink;
    static volatile int held, taken;
    static volatile String holderId;
    static String mode;

    static void round(int number) {
        if (mode.equals("alloc")) {
            for (int i = 0; i < 8; i++) sink = new byte[496];
            return;
        }
        if (mode.equals("pool")) {
            LockSupport.parkNanos(Thread.currentThread().isDaemon() ? 5_000_000 : 10_000_000);
            return;
        }
        while (held != number) continue;
        if (mode.equals("monitor")) {
            synchronized (monitor) { sink = null; }
        } else {
            lock.lock();
            lock.unlock();
        }
        taken = number;
    }

    static void descend(int depth, int first, int last) {
        if (depth > 0)
            descend(depth - 1, first, last);
        else
            for (int number = first; number <= last; number++) round(number);
    }

    static void awaitWaiter(Thread waiter, int number) {
        held = number;
        while (waiter.getState() == Thread.State.RUNNABLE) continue;
        for (long end = System.nanoTime() + 20_000; System.nanoTime() < end;) continue;
    }

    static void hold(Thread waiter) {
        for (int number = 1;; number++) {
            if (mode.equals("monitor")) {
                synchronized (monitor) { awaitWaiter(waiter, number); }
            } else {
                lock.lock();
                awaitWaiter(waiter, number);
                lock.unlock();
            }
            while (taken != number) continue;
        }
    }

    // In nanoseconds, which the JVM's own figure for the process is not.
    static long cpuTime() throws IOException {
        long sum = 0;
        for (File task : new File("/proc/self/task").listFiles()) {
            if (task.getName().equals(holderId)) continue;
            try {
                sum += Long.parseLong(
                    Files.readAllLines(task.toPath().resolve("schedstat")).get(0).split(" ")[0]);
            } catch (IOException e) {
                if (task.exists()) throw e;
            }
        }
        return sum;
    }

    public static void main(String[] args) throws IOException {
        mode = args[0];
        int depth = Integer.parseInt(args[1]), rounds = Integer.parseInt(args[2]), batch = 10,
            warmUp = rounds / 2;
        Thread waiter = Thread.currentThread();
        for (int i = 0; mode.equals("pool") && i < 200; i++)
            Stopwatch.repeat("pool", () -> descend(depth, 1, 1));
        if (mode.equals("monitor") || mode.equals("lock")) {
            Stopwatch.start("holder", () -> {
                holderId = new File("/proc/thread-self").getCanonicalFile().getName();
                hold(waiter);
            });
        }
        Stopwatch.beReady();
        long start = cpuTime();
        for (int done = 0; done < warmUp + rounds; done += batch) {
            if (done == warmUp) start = cpuTime();
            descend(depth, done + 1, done + batch);
        }
        System.out.println("eachUs=" + (cpuTime() - start) / 1000.0 / rounds);
    }
}
