// Class files made at run time, for the workloads that need many classes or odd names.
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;

public class Generated extends ClassLoader {
    Class<?> define(byte[] b) { return defineClass(null, b, 0, b.length); }

    // class NAME implements IntUnaryOperator { applyAsInt(n) { return HOT(n); }
    //   static HOT(n) { int x = 1; do x = (x * 31 + n) ^ (x >>> 3); while (--n > 0); return x; } }
    static byte[] operator(String name, String hot) throws IOException {
        ByteArrayOutputStream b = new ByteArrayOutputStream();
        DataOutputStream o = new DataOutputStream(b);
        o.writeInt(0xCAFEBABE);
        o.writeInt(49);
        o.writeShort(17);
        for (String s : new String[] {name, "java/lang/Object", "java/util/function/IntUnaryOperator",
                                      "<init>", "()V", "applyAsInt", "(I)I", hot, "Code"}) {
            o.writeByte(1);
            o.writeUTF(s);
        } // 1..9
        for (int i = 1; i <= 3; i++) {
            o.writeByte(7);
            o.writeShort(i);
        } // 10..12
        for (int[] e : new int[][] {{12, 4, 5}, {10, 11, 13}, {12, 8, 7}, {10, 10, 15}}) { // 13..16
            o.writeByte(e[0]);
            o.writeShort(e[1]);
            o.writeShort(e[2]);
        }
        for (int v : new int[] {0x21, 10, 11, 1, 12, 0, 3}) o.writeShort(v);
        method(o, 1, 4, 5, 9, 0x2a, 0xb7, 0, 14, 0xb1);
        method(o, 1, 6, 7, 9, 0x1b, 0xb8, 0, 16, 0xac);
        method(o, 9, 8, 7, 9, 0x04, 0x3c, 0x1b, 0x10, 31, 0x68, 0x1a, 0x60, 0x1b, 0x06, 0x7c, 0x82, 0x3c,
               0x84, 0, 0xff, 0x1a, 0x9d, 0xff, 0xf1, 0x1b, 0xac);
        o.writeShort(0);
        return b.toByteArray();
    }

    static int expected(int n) {
        int x = 1;
        do x = (x * 31 + n) ^ (x >>> 3);
        while (--n > 0);
        return x;
    }

    static void method(DataOutputStream o, int access, int name, int type, int codeName, int... code)
        throws IOException {
        o.writeShort(access);
        o.writeShort(name);
        o.writeShort(type);
        o.writeShort(1);
        o.writeShort(codeName);
        o.writeInt(12 + code.length);
        o.writeShort(4);
        o.writeShort(4);
        o.writeInt(code.length);
        for (int b : code) o.writeByte(b);
        o.writeInt(0); // no handlers, no attributes
    }

    static long rssKb() throws IOException {
        for (String l : Files.readAllLines(Paths.get("/proc/self/status")))
            if (l.startsWith("VmRSS:")) return Long.parseLong(l.replaceAll("\\D", ""));
        return -1;
    }
}
