package dev.semel.server.testing;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;

/** Polls a real process for a condition, within a bound. */
public final class Await {
    private static final Duration BOUND = Duration.ofSeconds(60);

    private static final Duration PAUSE = Duration.ofMillis(15);

    private Await() {}

    /** An exception counts as "not yet", and the last one is reported if time runs out. */
    public static void until(String what, Callable<Boolean> condition) {
        until(what, BOUND, PAUSE, condition);
    }

    public static void until(String what, Duration bound, Duration pause, Callable<Boolean> condition) {
        long deadline = System.nanoTime() + bound.toNanos();
        Exception last = null;
        while (System.nanoTime() - deadline < 0 && !Thread.currentThread().isInterrupted()) {
            try {
                if (condition.call()) {
                    return;
                }
            } catch (Exception e) {
                last = e;
            }
            LockSupport.parkNanos(pause.toNanos());
        }
        throw new AssertionError("Gave up waiting until " + what, last);
    }
}
