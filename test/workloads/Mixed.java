// Java calls C, which calls Java, which calls C, which calls the kernel. Needs -Dlib=libmixed.so.
// Args: nested, deleted (the library's file is deleted once loaded), blocked (signals are), long, aligned,
// crash, fork, exec with two shell commands, or exit.
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;

@SuppressWarnings("restricted")
public class Mixed {
    static native void outer();
    static native void inner();
    static native void blockSignals(boolean blocked);
    static native void callKernelForLong();
    static native void spinCheckingAlignment();
    static native void crash();
    static native int forkAndExit();
    static native int forkAndRun(String script);
    static native void exit(int status);

    static Object[] objects = {"", null};
    static volatile int sink;

    static void callback() { inner(); }

    static void work(long ms) {
        for (long end = System.nanoTime() + ms * 1_000_000; System.nanoTime() < end;) outer();
    }

    static int hash(Object object) { return object.hashCode(); }

    // Compiled code finds the first null by a fault.
    static void fault() {
        for (int i = 0; i < 2_000_000; i++) sink = hash(objects[0]);
        try {
            sink = hash(objects[1]);
        } catch (NullPointerException expected) {
            sink = 0;
        }
    }

    public static void main(String[] args) throws Exception {
        Path library = Paths.get(System.getProperty("lib"));
        if (args[0].equals("deleted"))
            library = Files.copy(library, Paths.get("libgone.so").toAbsolutePath());
        System.load(library.toString());
        if (args[0].equals("deleted")) Files.delete(library);
        blockSignals(args[0].equals("blocked"));
        work(500);
        fault();
        blockSignals(false);
        if (args[0].equals("long")) callKernelForLong();
        if (args[0].equals("aligned")) spinCheckingAlignment();
        if (args[0].equals("crash")) crash();
        for (int i = 0; args[0].equals("exec") && i < 20; i++, work(5))
            if (forkAndRun(args[1]) != 0 || forkAndRun(args[2]) != 0) exit(9);
        if (args[0].equals("exit")) exit(7);
        System.out.println("Mixed ok=" + (!args[0].equals("fork") || forkAndExit() == 5));
    }
}
