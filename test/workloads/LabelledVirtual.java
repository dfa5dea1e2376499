// Virtual threads of three tenants work and park in turns, 60/30/10, under labels (JDK 21+). Args: ms.
import hwagent.Counters;
import hwagent.Label;
import java.util.concurrent.locks.LockSupport;

@SuppressWarnings("try")
public class LabelledVirtual {
    static void work() { Waits.spin(300_000); }

    static void rest() { LockSupport.parkNanos(3_000_000); }

    static void a() { serve(); }

    static void b() { serve(); }

    static void c() { serve(); }

    static void serve() {
        for (int i = 0; i < 5; i++, rest()) work();
    }

    static void tenant(String name, int threads, Runnable part) {
        for (int i = 0; i < threads; i++) {
            Stopwatch.repeat("", () -> {
                try (Label label = Label.set("tenant", name)) {
                    part.run();
                }
            });
        }
    }

    public static void main(String[] args) throws Exception {
        Stopwatch.factory = Thread.ofVirtual().factory();
        Stopwatch.start("", () -> Api.refused("counting", () -> Counters.forCurrentThread("page-faults")))
            .join();
        for (int i = 0; i < 5000; i++) Stopwatch.start("", () -> Label.set("never", "closed")).join();
        tenant("a", 6, LabelledVirtual::a);
        tenant("b", 3, LabelledVirtual::b);
        tenant("c", 1, LabelledVirtual::c);
        Stopwatch.finishAfter(Long.parseLong(args[0]));
    }
}
