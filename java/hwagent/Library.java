package hwagent;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;

/** Loads the native library that the jar carries, or the one that a property names. */
final class Library {
    private static final String PROPERTY = "hwagent.library", NAME = "libhwagent.so";

    private Library() {}

    static void load() {
        try {
            String path = System.getProperty(PROPERTY);
            if (path == null)
                loadFromJar();
            else
                loadFile(Paths.get(path));
        } catch (IOException | UnsatisfiedLinkError cause) {
            throw new ProfilerException("cannot load " + NAME + ": " + cause + "; give -D" + PROPERTY +
                                            "=PATH, or a java.io.tmpdir from which code may run",
                                        cause);
        }
    }

    @SuppressWarnings("restricted")
    private static void loadFile(Path path) {
        System.load(path.toAbsolutePath().toString());
    }

    // The folder is private, and is gone again once the library is mapped.
    private static void loadFromJar() throws IOException {
        String system = System.getProperty("os.name") + "-" + System.getProperty("os.arch");
        try (InputStream library = Library.class.getResourceAsStream(system + "/" + NAME)) {
            if (library == null) throw new IOException("this jar has none for " + system);
            Path folder = Files.createTempDirectory("hwagent"), file = folder.resolve(NAME);
            try {
                Files.copy(library, file);
                loadFile(file);
            } finally {
                Files.deleteIfExists(file);
                Files.delete(folder);
            }
        }
    }
}
