package dev.semel.core.http;

import io.netty.handler.codec.http.DefaultHttpHeadersFactory;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpHeadersFactory;
import org.jspecify.annotations.Nullable;

/** What both modules do with headers. */
public final class Headers {
    private static final HttpHeadersFactory UNCHECKED =
            DefaultHttpHeadersFactory.headersFactory().withValidation(false);

    private static final String BEARER = "Bearer ";

    private Headers() {}

    /** The token in an {@code Authorization} header's value, or null if it is of another scheme. */
    public static @Nullable String bearerToken(String authorization) {
        return authorization.regionMatches(true, 0, BEARER, 0, BEARER.length())
                ? authorization.substring(BEARER.length()).strip()
                : null;
    }

    /** An empty set, for lines that have already been checked. */
    public static HttpHeaders unchecked() {
        return UNCHECKED.newHeaders();
    }

    public static HttpHeaders copyOf(HttpHeaders headers) {
        return unchecked().add(headers);
    }
}
