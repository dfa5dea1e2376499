// Threads that repeat some parts, and the time that each part has really taken.
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadFactory;

final class Stopwatch {
    interface Part {
        void run() throws Exception;
    }

    static final Map<String, Long> totals = new ConcurrentHashMap<>();
    static final List<Thread> threads = new ArrayList<>();
    static ThreadFactory factory = Thread::new;
    static volatile boolean isOver;

    static void add(String name, long since) {
        long length = System.nanoTime() - since;
        totals.merge(name, length, Long::sum);
    }

    static void time(String name, Part part) throws Exception {
        long since = System.nanoTime();
        part.run();
        add(name, since);
    }

    static Thread start(String name, Part part) {
        Thread thread = factory.newThread(() -> {
            try {
                part.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        });
        thread.setName(name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void repeat(String name, Part part) {
        threads.add(start(name, () -> {
            long since = System.nanoTime();
            while (!isOver) part.run();
            add("life of " + name, since);
        }));
    }

    static void beReady() throws IOException {
        String ready = System.getProperty("ready");
        if (ready != null) Files.write(Paths.get(ready), new byte[0]);
    }

    // Each total as NAME=NUMBER.
    static void print() {
        for (Map.Entry<String, Long> total : totals.entrySet()) System.out.println(total);
    }

    static void finishAfter(long ms) throws IOException, InterruptedException {
        beReady();
        Thread.sleep(ms);
        isOver = true;
        for (Thread thread : threads) thread.join();
        print();
    }
}
