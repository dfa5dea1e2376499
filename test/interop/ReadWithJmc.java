// Reads a JFR file with Mission Control's parser, and prints a line for each event: its type and its stack.
import java.io.File;
import org.openjdk.jmc.common.IMCFrame;
import org.openjdk.jmc.common.IMCStackTrace;
import org.openjdk.jmc.common.item.IItem;
import org.openjdk.jmc.common.item.IItemIterable;
import org.openjdk.jmc.flightrecorder.JfrAttributes;
import org.openjdk.jmc.flightrecorder.JfrLoaderToolkit;

public class ReadWithJmc {
    public static void main(String[] args) throws Exception {
        StringBuilder out = new StringBuilder();
        for (IItemIterable items : JfrLoaderToolkit.loadEvents(new File(args[0]))) {
            for (IItem item : items) {
                IMCStackTrace stack =
                    JfrAttributes.EVENT_STACKTRACE.getAccessor(items.getType()).getMember(item);
                out.append(items.getType().getIdentifier());
                if (stack != null)
                    for (IMCFrame frame : stack.getFrames())
                        out.append(';').append(frame.getMethod().getMethodName());
                out.append('\n');
            }
        }
        System.out.print(out);
    }
}
