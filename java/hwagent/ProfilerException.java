package hwagent;

/** A refusal or a failure of the profiler's. The message has the cause, and the remedy if there is one. */
public final class ProfilerException extends RuntimeException {
    private static final long serialVersionUID = 1;

    ProfilerException(String message, Throwable cause) { super(message, cause); }
}
