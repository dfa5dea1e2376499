// A Java agent that hands every class back as a new copy, and has the hot one transformed again and again.
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;

public class Transformer implements ClassFileTransformer {
    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> before, ProtectionDomain domain,
                            byte[] bytes) {
        return bytes.clone();
    }

    public static void premain(String options, Instrumentation instrumentation) {
        instrumentation.addTransformer(new Transformer(), true);
        Thread thread = new Thread(() -> {
            try {
                for (;; Thread.sleep(100)) instrumentation.retransformClasses(Busy.class, String.class);
            } catch (Exception e) {
                e.printStackTrace(System.out);
            }
        });
        thread.setDaemon(true);
        thread.start();
    }
}
