// Threads that wait in known ways, and time that. Args: ms, then any of: idle, locks, busy, crowd, fault,
// sleepers, still, stuck, undumpable. For fault and undumpable: -Dlib=libwaits.so.
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;

@SuppressWarnings("restricted")
public class Waits {
    static final class Gate {}

    static volatile long sink;

    static native boolean prepareFaults();
    static native void touchSlowPage();
    static native void becomeUndumpable();

    // These two differ in nothing but a return address.
    static void longNap(long ms) throws InterruptedException { Thread.sleep(ms); }

    static void shortNap(long ms) throws InterruptedException { Thread.sleep(ms); }

    static void park() { LockSupport.parkNanos(7_000_000); }

    static void await(Object object) throws InterruptedException {
        synchronized (object) { object.wait(13); }
    }

    static void read(Pipe pipe) throws Exception { pipe.source().read(ByteBuffer.allocate(1)); }

    static void idle() throws Exception {
        // Several, out of step: a look that the machine has held up is a large part of one's short naps.
        for (long ms : new long[] {17, 21, 24, 29}) {
            Stopwatch.repeat("napper", () -> {
                Stopwatch.time("longNap", () -> longNap(3 * ms));
                Stopwatch.time("shortNap", () -> shortNap(ms));
            });
        }
        Stopwatch.repeat("parker", () -> Stopwatch.time("park", Waits::park));
        Stopwatch.repeat("waiter", () -> Stopwatch.time("await", () -> await(new Object())));
        Pipe pipe = Pipe.open();
        Stopwatch.repeat("reader", () -> Stopwatch.time("read", () -> read(pipe)));
        Stopwatch.start("writer", () -> {
            for (;; Thread.sleep(17)) pipe.sink().write(ByteBuffer.allocate(1));
        });
    }

    static void enter(Gate gate) {
        long since = System.nanoTime();
        synchronized (gate) { Stopwatch.add("enter", since); }
    }

    static void take(String name, Lock lock) {
        long since = System.nanoTime();
        lock.lock();
        Stopwatch.add(name, since);
        lock.unlock();
    }

    static void reentrant(Lock lock) { take("reentrant", lock); }

    static void reading(Lock lock) { take("reading", lock); }

    static void stamped(Lock lock) { take("stamped", lock); }

    static void permit(Semaphore semaphore) {
        long since = System.nanoTime();
        semaphore.acquireUninterruptibly();
        Stopwatch.add("permit", since);
        semaphore.release();
    }

    // The holder tells the contender when it has the lock, keeps it for a while, and lets it have its turn.
    static void contend(String name, Holder holder, Stopwatch.Part contender) {
        SynchronousQueue<String> held = new SynchronousQueue<>(), done = new SynchronousQueue<>();
        Stopwatch.start(name + "-holder", () -> {
            for (;; done.take())
                holder.hold(() -> {
                    held.put(name);
                    Thread.sleep(23);
                });
        });
        Stopwatch.repeat(name, () -> {
            held.take();
            contender.run();
            done.put(name);
        });
    }

    interface Holder {
        void hold(Stopwatch.Part meanwhile) throws Exception;
    }

    static void hold(Gate gate, Stopwatch.Part meanwhile) throws Exception {
        synchronized (gate) { meanwhile.run(); }
    }

    static Holder holding(Lock lock) {
        return meanwhile -> {
            lock.lock();
            meanwhile.run();
            lock.unlock();
        };
    }

    static void locks() {
        Gate gate = new Gate();
        Lock reentrant = new ReentrantLock(), idle = new ReentrantLock();
        ReentrantReadWriteLock shared = new ReentrantReadWriteLock();
        StampedLock stamped = new StampedLock();
        Semaphore semaphore = new Semaphore(1);
        Condition condition = idle.newCondition();
        contend("enter", meanwhile -> hold(gate, meanwhile), () -> enter(gate));
        contend("reentrant", holding(reentrant), () -> reentrant(reentrant));
        contend("reading", holding(shared.writeLock()), () -> reading(shared.readLock()));
        contend("stamped", holding(stamped.asWriteLock()), () -> stamped(stamped.asReadLock()));
        contend("permit", meanwhile -> {
            semaphore.acquire();
            meanwhile.run();
            semaphore.release();
        }, () -> permit(semaphore));
        Stopwatch.repeat("no-lock", () -> {
            new CountDownLatch(1).await(5, TimeUnit.MILLISECONDS);
            holding(idle).hold(() -> condition.await(5, TimeUnit.MILLISECONDS));
        });
    }

    static void spin(long ns) {
        for (long end = System.nanoTime() + ns, x = 1; System.nanoTime() < end; sink = x)
            for (int i = 0; i < 5000; i++) x = x * 31 + (x >>> 7);
    }

    // The second figure of schedstat is the thread's time in a run queue.
    static void work(String name, long pause) {
        ThreadMXBean clocks = ManagementFactory.getThreadMXBean();
        Stopwatch.threads.add(Stopwatch.start(name, () -> {
            for (; !Stopwatch.isOver; LockSupport.parkNanos(pause)) spin(11_000_000);
            Stopwatch.totals.merge("cpu", clocks.getCurrentThreadCpuTime(), Long::sum);
            String times = Files.readAllLines(Paths.get("/proc/thread-self/schedstat")).get(0);
            Stopwatch.totals.merge("queue", Long.parseLong(times.split(" ")[1]), Long::sum);
        }));
    }

    static long switches() throws Exception {
        long sum = 0;
        for (String line : Files.readAllLines(Paths.get("/proc/thread-self/status")))
            if (line.startsWith("voluntary_ctxt_switches")) sum += Long.parseLong(line.split("\\s+")[1]);
        return sum;
    }

    // Counts how often a thread leaves its CPU in ten sleeps.
    static void still(long ms) {
        Stopwatch.threads.add(Stopwatch.start("still", () -> {
            Thread.sleep(200);
            switches();
            long before = switches();
            for (int i = 0; i < 10; i++) Thread.sleep(ms / 10);
            Stopwatch.totals.put("switches", switches() - before);
        }));
    }

    static void neverEnter(Gate gate) {
        synchronized (gate) { sink++; }
    }

    static void neverLock(Lock lock) { lock.lock(); }

    static void neverWake() throws InterruptedException { Thread.sleep(Long.MAX_VALUE); }

    // Waits that never end.
    static void stuck() throws InterruptedException {
        Gate gate = new Gate();
        Lock lock = new ReentrantLock();
        CountDownLatch held = new CountDownLatch(1);
        Thread holder = Stopwatch.start("hog", () -> {
            lock.lock();
            synchronized (gate) {
                held.countDown();
                neverWake();
            }
        });
        held.await();
        for (Thread thread : new Thread[] {holder, Stopwatch.start("stuck-1", () -> neverEnter(gate)),
                                           Stopwatch.start("stuck-2", () -> neverLock(lock))})
            while (thread.getState() == Thread.State.RUNNABLE) Thread.sleep(1);
    }

    public static void main(String[] args) throws Exception {
        long ms = Long.parseLong(args[0]);
        if (System.getProperty("lib") != null) System.load(System.getProperty("lib"));
        for (int i = 1; i < args.length; i++) {
            switch (args[i]) {
            case "idle":
                idle();
                break;
            case "locks":
                locks();
                break;
            case "busy":
                work("worker", 9_000_000);
                break;
            case "crowd":
                for (int n = 0; n < 3; n++) work("worker", 0);
                break;
            case "fault":
                if (!prepareFaults()) return;
                Stopwatch.repeat("toucher", () -> Stopwatch.time("touchSlowPage", Waits::touchSlowPage));
                break;
            case "sleepers":
                for (int n = 0; n < 600; n++) Stopwatch.start("sleeper", Waits::neverWake);
                break;
            case "still":
                still(ms);
                break;
            case "stuck":
                stuck();
                break;
            case "undumpable":
                becomeUndumpable();
                break;
            default:
                throw new IllegalArgumentException(args[i]);
            }
        }
        Stopwatch.finishAfter(ms);
    }
}
