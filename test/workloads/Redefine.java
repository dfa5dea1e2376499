// Redefines a class again and again while its methods run. Run it as its own -javaagent. Args: ms.
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;

public class Redefine {
    static Instrumentation instrumentation;
    static volatile boolean done;
    static volatile long sink;

    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    static class Target {
        static void loop() {
            while (!done) sink = hot();
        }

        static long hot() {
            long x = "version 0".hashCode();
            for (int i = 0; i < 100000; i++) x = x * 31 + (x >>> 7);
            return x;
        }
    }

    static void redefine(int version) throws Exception {
        byte[] bytes =
            Files.readAllBytes(Paths.get(Redefine.class.getResource("Redefine$Target.class").toURI()));
        bytes[new String(bytes, StandardCharsets.ISO_8859_1).indexOf("version 0") + 8] =
            (byte)('0' + version % 10);
        instrumentation.redefineClasses(new ClassDefinition(Target.class, bytes));
    }

    public static void main(String[] args) throws Exception {
        int versions = 0;
        Thread worker = new Thread(Target::loop, "worker");
        worker.start();
        for (long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000; System.nanoTime() < end;
             Thread.sleep(50)) {
            redefine(++versions);
            if (versions % 4 == 0) System.gc();
        }
        done = true;
        worker.join();
        System.out.println("Redefine ok=true versions=" + versions);
    }
}
