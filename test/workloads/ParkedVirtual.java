// Virtual threads that wait (JDK 21+). Args: ms, then "many" and a count, or else the modes of Waits.
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

public class ParkedVirtual {
    static final CountDownLatch never = new CountDownLatch(1);
    static CountDownLatch started;
    static volatile byte[] garbage;

    static Void stay(int depth) throws InterruptedException {
        if (depth > 0) return stay(depth - 1);
        started.countDown();
        never.await();
        return null;
    }

    static Void alone() throws InterruptedException { return stay(20); }

    static Void inExecutor() throws InterruptedException { return stay(20); }

    static Void inScope() throws InterruptedException { return stay(20); }

    // By reflection, since the class is a preview and has changed.
    static void forkInScope(int count) throws ReflectiveOperationException, InterruptedException {
        Class<?> type = Class.forName("java.util.concurrent.StructuredTaskScope");
        Object scope =
            type.isInterface() ? type.getMethod("open").invoke(null) : type.getConstructor().newInstance();
        Callable<Void> task = ParkedVirtual::inScope;
        for (int i = 0; i < count; i++) type.getMethod("fork", Callable.class).invoke(scope, task);
        never.await();
    }

    // Half are alone, a quarter in an executor, and a quarter in the scopes of a virtual and a platform
    // thread.
    static void many(long ms, int count) throws Exception {
        started = new CountDownLatch(count);
        Stopwatch.start("platform-owner", () -> forkInScope(count / 8));
        Stopwatch.factory = Thread.ofVirtual().factory();
        for (int i = 0; i < count / 80; i++) Stopwatch.start("virtual-owner", () -> forkInScope(10));
        ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor();
        for (int i = 0; i < count / 4; i++) executor.submit(ParkedVirtual::inExecutor);
        for (int i = 0; i < count / 2; i++) Stopwatch.start("", ParkedVirtual::alone);
        started.await();
        Stopwatch.factory = Thread::new;
        Stopwatch.repeat("litterer", () -> {
            for (int i = 0; i < 100; i++) garbage = new byte[20000];
            Thread.sleep(5);
        });
        Stopwatch.finishAfter(ms);
        executor.shutdown();
    }

    public static void main(String[] args) throws Exception {
        if (args[1].equals("many")) {
            many(Long.parseLong(args[0]), Integer.parseInt(args[2]));
            return;
        }
        Stopwatch.factory = Thread.ofVirtual().factory();
        Waits.main(args);
    }
}
