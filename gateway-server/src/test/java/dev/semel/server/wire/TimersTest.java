package dev.semel.server.wire;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.core.async.Loop;
import io.netty.channel.embedded.EmbeddedChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class TimersTest {
    private final EmbeddedChannel channel = new EmbeddedChannel();
    private final Timers timers = new Timers(channel.eventLoop());
    private final List<String> ran = new ArrayList<>();
    private int nowMillis;

    TimersTest() {
        channel.freezeTime();
    }

    @Test
    void eachTimerRunsOnceAndOnTime() {
        set("short", 200);
        set("long", 3000);
        advanceTo(400);
        set("later", 1000);
        advanceTo(700);
        set("after the sweep", 1100);
        advanceTo(5000);

        assertThat(ran).containsExactly("short at 200", "later at 1400", "after the sweep at 1800", "long at 3000");
    }

    @Test
    void aTimerCanBeCancelledAtAnyStageAndTwice() {
        set("first", 2000);
        Loop.Timer waiting = set("waiting", 2000);
        Loop.Timer swept = set("swept", 2000);
        waiting.cancel();
        set("last", 2100);
        waiting.cancel();
        advanceTo(1000);
        swept.cancel();
        advanceTo(5000);

        assertThat(ran).containsExactly("first at 2000", "last at 2100");
    }

    private Loop.Timer set(String name, long delayMillis) {
        return timers.schedule(TimeUnit.MILLISECONDS.toNanos(delayMillis), () -> ran.add(name + " at " + nowMillis));
    }

    private void advanceTo(int millis) {
        while (nowMillis < millis) {
            nowMillis += 100;
            channel.advanceTimeBy(100, TimeUnit.MILLISECONDS);
            channel.runScheduledPendingTasks();
        }
    }
}
