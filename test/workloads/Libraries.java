// Loads copies of one library, and then works in the last for ever. Args: the library, copies. Needs
// -Dlib=libsignals.so.
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;

@SuppressWarnings("restricted")
public class Libraries {
    public static void main(String[] args) throws Exception {
        System.load(System.getProperty("lib"));
        Path copy = null;
        for (int i = 0; i < Integer.parseInt(args[1]); i++) {
            copy = Files.copy(Paths.get(args[0]), Paths.get("libcopy" + i + ".so").toAbsolutePath());
            System.load(copy.toString());
        }
        Busy.ready();
        while (Signals.useA(copy.toString())) continue;
    }
}
