// Suspends the JVM that listens on a port, waits, and has it exit with status 3. Args: port, ms.
import java.io.DataOutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;

public class Debugger {
    static final int SUSPEND = 8, EXIT = 10;

    // A JDWP packet of the VirtualMachine command set.
    static void send(DataOutputStream out, int command, int... arguments) throws Exception {
        out.writeInt(11 + 4 * arguments.length);
        out.writeInt(command);
        out.write(new byte[] {0, 1, (byte)command});
        for (int argument : arguments) out.writeInt(argument);
    }

    public static void main(String[] args) throws Exception {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt(args[0]))) {
            DataOutputStream out = new DataOutputStream(socket.getOutputStream());
            out.write("JDWP-Handshake".getBytes(StandardCharsets.US_ASCII));
            socket.getInputStream().read();
            send(out, SUSPEND);
            Thread.sleep(Long.parseLong(args[1]));
            send(out, EXIT, 3);
            while (socket.getInputStream().read() >= 0) continue;
        }
    }
}
