package dev.semel.server.listener;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.server.testing.Await;
import dev.semel.server.testing.ProxyFixture;
import io.netty.handler.codec.http2.Http2FrameTypes;
import java.util.List;
import org.junit.jupiter.api.Test;

class HeadMemoryTest extends ProxyFixture {
    private static final String LONG = "x".repeat(10_000);

    @Test
    void aHeadPastTheMemoryCapIsRefusedWholeOrNot() throws Exception {
        start("maxBufferedBytes: 8KiB", "", "");
        String head = "GET / HTTP/1.1\r\nHost: shop.test\r\nX-Long: " + LONG;

        assertThat(connect().send(head).readAnswer().summary()).isEqualTo("503 overloaded");
        assertThat(connect().send(head + "\r\n\r\n").readAnswer().summary()).isEqualTo("503 overloaded");
        assertThat(gateway.order("small").summary()).isEqualTo("201");
        assertThat(backend.runs()).isOne();
    }

    @Test
    void soAreTrailers() throws Exception {
        start("maxBufferedBytes: 8KiB", "", "");
        String request =
                "POST / HTTP/1.1\r\nHost: shop.test\r\nIdempotency-Key: k\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0";
        for (String rest : List.of(";" + LONG, "\r\n" + "a:\r\n".repeat(200), "\r\nX-Long: " + LONG + "\r\n\r\n")) {
            assertThat(connect().send(request + rest).readAnswer().summary()).isEqualTo("503 overloaded");
        }
        Http2Wire client = new Http2Wire(connect());
        client.request(1, false, "POST", "/", "idempotency-key", "k")
                .data(1, false, "x")
                .trailers(1, "x-long", LONG);
        assertThat(client.answer(1).summary()).isEqualTo("503 overloaded");
        assertThat(connect().send(request + "\r\nX-Sum: 7\r\n\r\n").readAnswer().summary())
                .isEqualTo("201");
        assertThat(backend.runs()).isOne();
    }

    @Test
    void anUnfinishedHttp2HeadIsPaidForUntilItsConnectionEnds() throws Exception {
        start("maxBufferedBytes: 64KiB\nidleTimeout: 1h", "", "");
        Http2Wire client = new Http2Wire(connect()).send(Http2FrameTypes.HEADERS, 0, 1, new byte[16_000]);
        Await.until("it is paid for", () -> gateway.metric("semel_buffered_bytes") > 16_000);
        client.send(Http2FrameTypes.CONTINUATION, 0, 1, new byte[16_000])
                .send(Http2FrameTypes.CONTINUATION, 0, 1, new byte[16_000]);
        awaitGauge("semel_connections", 0);
        awaitGauge("semel_buffered_bytes", 0);
    }

    @Test
    void inHttp2OnlyItsStreamIsRefused() throws Exception {
        start("maxBufferedBytes: 8KiB", "", "");
        Http2Wire client = new Http2Wire(connect());

        client.request(1, false, "POST", "/", "x-long", LONG).data(1, true, "body");
        assertThat(client.answer(1).summary()).isEqualTo("503 overloaded");
        assertThat(client.request(3, true, "GET", "/").answer(3).summary()).isEqualTo("201");
        assertThat(backend.runs()).isOne();
    }
}
