package dev.semel.server.app;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.server.promise.EndToEndFixture;
import dev.semel.server.testing.TestGateway;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class WarmUpTest extends EndToEndFixture {
    @Test
    void itsRequestsAreAnsweredAndLeaveNoTraceInTheRealGateway() throws Exception {
        TestGateway gateway = start("warmup: 1h\n" + yaml("", ""));
        AtomicInteger rounds = new AtomicInteger();

        // Enough for the store to forget values, and for the backend to close its connections.
        int answered = WarmUp.run(gateway.gateway().config(), () -> rounds.incrementAndGet() > 600);

        assertThat(answered).isGreaterThan(4000);
        assertThat(backend.runs()).isZero();
        assertThat(gateway.gateway().hasServed()).isFalse();
        assertThat(gateway.metric("semel_requests_total")).isZero();
        gateway.close();
        assertThat(gateway.accessLog()).isEmpty();
    }

    @Test
    void zeroTurnsItOff() throws Exception {
        TestGateway gateway = start("warmup: 0s\n" + yaml("", ""));

        assertThat(WarmUp.run(gateway.gateway().config(), () -> false)).isZero();
    }
}
