// Spends its time between methods: in dispatch stubs, adapters, intrinsics, linkers, exception unwinding,
// deoptimisation and the vDSO. Args: ms.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.math.BigInteger;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.function.IntUnaryOperator;
import java.util.zip.CRC32;
import javax.crypto.Cipher;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

public class Stubs {
    interface Part {
        void run() throws Throwable;
    }

    static final byte[] BYTES = new byte[4096];
    static final Object[] OBJECTS = {1, "two", 3L, 4.0, 'c', new int[1]};
    static final IntUnaryOperator[] OPERATORS = {x -> x + 1, x -> x * 3, x -> x ^ 5, x -> x >> 1};
    static final RuntimeException FAILURE = new RuntimeException();
    static volatile long sink;
    static MethodHandle handle;
    static Method method;
    static Cipher cipher;

    public static long many(long a, long b, long c, long d, long e, long f, long g, long h) {
        return a + b + c + d + e + f + g + h;
    }

    static void dispatch() {
        int x = 0;
        for (int i = 0; i < 3000; i++) x = OPERATORS[i & 3].applyAsInt(x) + OBJECTS[i % 6].hashCode();
        sink = x;
    }

    static void handles() throws Throwable {
        for (long i = 0; i < 1000; i++) sink = (long)handle.invokeExact(i, i, i, i, i, i, i, i);
        for (long i = 0; i < 100; i++) sink = (Long)method.invoke(null, i, i, i, i, i, i, i, i);
    }

    static synchronized int fail(int depth) {
        if (depth == 0) throw FAILURE;
        return fail(depth - 1) + 1;
    }

    static void exceptions() {
        for (int i = 0; i < 10; i++) {
            try {
                sink = i % 2 == 0 ? fail(i) : 1 / (i % 3) + ((String)OBJECTS[i % 2]).length();
            } catch (RuntimeException expected) {
                sink++;
            }
        }
    }

    static void intrinsics() throws Exception {
        CRC32 crc = new CRC32();
        crc.update(BYTES);
        sink =
            crc.getValue() + MessageDigest.getInstance("SHA-256").digest(BYTES)[0] + cipher.doFinal(BYTES)[0];
        sink = Base64.getEncoder().encodeToString(BYTES).indexOf("missing") + Arrays.hashCode(BYTES);
        sink = BigInteger.ONE.shiftLeft(3000).subtract(BigInteger.TEN).pow(3).bitCount();
    }

    static void arithmetic() {
        double x = 0;
        for (int i = 1; i < 200; i++)
            x += Math.sin(i) + Math.pow(i, 1.1) + Math.log(i) + Math.exp(1.0 / i) + x % i;
        sink = (long)x;
    }

    static void copies() {
        Object[] objects = new Object[512];
        for (int i = 0; i < 50; i++) {
            System.arraycopy(BYTES, i, BYTES, 0, 2048);
            System.arraycopy(objects, i, objects, 0, 256);
            sink = OBJECTS.clone().length + new long[2][i].length;
        }
    }

    static void clocks() {
        for (int i = 0; i < 500; i++)
            sink = System.nanoTime() + System.currentTimeMillis() + System.identityHashCode(new Object());
    }

    public static void main(String[] args) throws Throwable {
        Class<?>[] longs = new Class<?>[8];
        Arrays.fill(longs, long.class);
        handle =
            MethodHandles.lookup().findStatic(Stubs.class, "many", MethodType.methodType(long.class, longs));
        method = Stubs.class.getMethod("many", longs);
        cipher = Cipher.getInstance("AES/CBC/NoPadding");
        cipher.init(Cipher.DECRYPT_MODE, new SecretKeySpec(new byte[16], "AES"),
                    new IvParameterSpec(new byte[16]));
        Part[] parts = {Stubs::dispatch,   Stubs::handles, Stubs::exceptions, Stubs::intrinsics,
                        Stubs::arithmetic, Stubs::copies,  Stubs::clocks};
        for (long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000; System.nanoTime() < end;)
            for (Part part : parts) part.run();
        System.out.println("Stubs ok=true");
    }
}
