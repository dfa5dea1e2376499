// Installs handlers for SIGSEGV and for a profiler's signal, and checks that they and the JVM's get what is
// theirs. Args: the signal's number; import, lookup, unseen, loaded, again, restored or many. Needs
// -Dlib=librivals.so.
import java.util.Arrays;

@SuppressWarnings("restricted")
public class Rivals {
    static final int SIGSEGV = 11, UNSEEN = 2;

    static native void install(int way, int rival, int signal);
    static native void remove(int way, int rival, int signal);
    static native int signal(int signal, int times);
    static native int takeStrayCount();

    static void work(long ms) {
        for (long end = System.nanoTime() + ms * 1_000_000; System.nanoTime() < end;)
            Mixed.sink += (int)Busy.work();
    }

    static void afterwards() { work(400); }

    public static void main(String[] args) throws Exception {
        int number = Integer.parseInt(args[0]), way = Arrays.asList("import", "lookup").indexOf(args[1]);
        int rounds = args[1].equals("many") || args[1].equals("again") ? 10 : 1;
        way = way < 0 ? UNSEEN : way;
        work(100);
        System.load(System.getProperty("lib"));
        for (int i = 0; i < rounds && !args[1].equals("loaded"); i++) {
            for (int each : new int[] {SIGSEGV, number}) install(way, args[1].equals("many") ? i : 0, each);
            work(100);
        }
        // However slow the machine, the profiler has noticed by then.
        if (args[1].equals("many")) {
            work(500);
        } else {
            for (int early = takeStrayCount(); early > 0 && way == UNSEEN; early = takeStrayCount())
                work(100);
        }
        Mixed.fault();
        int faults = signal(SIGSEGV, 10), own = signal(number, 100);
        if (args[1].equals("restored")) {
            for (int each : new int[] {SIGSEGV, number}) remove(way, 0, each);
        }
        afterwards();
        try {
            Deep.endless(0);
        } catch (StackOverflowError expected) {
            System.out.println("Rivals faults=" + faults + " own=" + own + " stray=" + takeStrayCount());
        }
    }
}
