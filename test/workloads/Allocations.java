// Allocates the same number of bytes in objects of very different sizes, and keeps some. Prints what the JVM
// has counted for each part. Args: megabytes for each part and ms to stay afterwards; or old-threads and a
// count.
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;

public class Allocations {
    static final class Point {
        long x, y;
    }

    static final class Kept {
        Kept next;
        long a, b, c, d, e, f;
    }

    static final ThreadMXBean counter = (ThreadMXBean)ManagementFactory.getThreadMXBean();
    static final List<Object> old = new ArrayList<>();
    static volatile Object sink;
    static Kept kept;

    static void small(long bytes) {
        for (long i = 0; i < bytes / 32; i++) sink = new Point();
    }

    static void medium(long bytes) {
        for (long i = 0; i < bytes / 4096; i++) sink = new String[1020][];
    }

    static void large(long bytes) {
        for (long i = 0; i < bytes >> 20; i++) sink = new byte[1 << 20];
    }

    static void leak(long bytes) {
        for (long i = 0; i < bytes / 64; i++) {
            Kept head = new Kept();
            head.next = kept;
            kept = head;
        }
    }

    // These outlive some collections, and are then dropped.
    static void linger(long bytes) {
        for (long i = 0; i < bytes / 8192; i++) old.add(new long[1022]);
    }

    interface Part {
        void allocate(long bytes);
    }

    @SuppressWarnings("deprecation")
    static void count(String name, Part part, long bytes) {
        long id = Thread.currentThread().getId(), before = counter.getThreadAllocatedBytes(id);
        part.allocate(bytes);
        Stopwatch.totals.merge(name, counter.getThreadAllocatedBytes(id) - before, Long::sum);
    }

    static void brief(long bytes) {
        for (long i = 0; i < bytes / 1024; i++) sink = new byte[1008];
    }

    // Each thread allocates far less than an interval, when a line comes on the input.
    static void inThreads(int count) throws Exception {
        CountDownLatch go = new CountDownLatch(1);
        Stopwatch.Part part = () -> {
            go.await();
            count("brief", Allocations::brief, 64 << 10);
        };
        for (int i = 0; i < count; i++) Stopwatch.threads.add(Stopwatch.start("brief", part));
        Stopwatch.beReady();
        System.in.read();
        go.countDown();
        Stopwatch.finishAfter(0);
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("old-threads")) {
            inThreads(Integer.parseInt(args[1]));
            return;
        }
        long bytes = Long.parseLong(args[0]) << 20;
        int rounds = 32;
        count("leak", Allocations::leak, bytes / 16);
        for (int i = 0; i < rounds; i++) {
            count("small", Allocations::small, bytes / rounds);
            count("medium", Allocations::medium, bytes / rounds);
            count("large", Allocations::large, bytes / rounds);
            count("linger", Allocations::linger, bytes / rounds / 16);
        }
        old.clear();
        sink = null;
        Stopwatch.print();
        Stopwatch.beReady();
        Thread.sleep(Long.parseLong(args[1]));
    }
}
