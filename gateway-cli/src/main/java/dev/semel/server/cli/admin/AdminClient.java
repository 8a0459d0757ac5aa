package dev.semel.server.cli.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.semel.server.admin.AdminPort;
import dev.semel.server.config.Config;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.HttpRetryException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.net.URLEncoder;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Calls the admin API. {@link HttpURLConnection} starts sooner than the newer client, and takes hosts like {@code semel_1}.
 *
 * @param tokens the tokens to try, in order, each under the name of its source
 */
public record AdminClient(Config.Bind address, Map<String, String> tokens) {
    public static final JsonMapper JSON =
            JsonMapper.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();

    private static final int CONNECT_MILLIS = 5000;
    /** A count may scan the whole store before it responds. */
    private static final int READ_TIMEOUT_MILLIS = 600_000;

    /** The API refused the request as invalid. */
    static final class BadRequestException extends IOException {
        BadRequestException(String detail) {
            super(detail);
        }
    }

    /** The call was sent, and what it changed is not known. */
    static final class InDoubtException extends IOException {
        InDoubtException(String detail, @Nullable Throwable cause) {
            super(detail, cause);
        }
    }

    /** One line of JSON that is safe to print. */
    static String line(JsonNode json) {
        try {
            return TerminalEscaper.safe(JSON.writeValueAsString(json));
        } catch (JsonProcessingException impossible) {
            throw new UncheckedIOException(impossible);
        }
    }

    /** Checks that this is an admin port. The proxy port, given by mistake, would forward the token to a backend. */
    public AdminClient verified() throws IOException {
        HttpURLConnection connection = connect("/healthz", null, null);
        int status = send(connection, null);
        String server = connection.getHeaderField("Server");
        connection.disconnect();
        if (!AdminPort.SERVER.equals(server)) {
            throw new IOException(address + " is not Semel's admin port: something else answered " + status);
        }
        return this;
    }

    public JsonNode get(String path, Map<String, String> query) throws IOException {
        return call(
                query.entrySet().stream()
                        .map(part -> part.getKey() + "=" + URLEncoder.encode(part.getValue(), UTF_8))
                        .collect(Collectors.joining("&", query.isEmpty() ? path : path + "?", "")),
                null);
    }

    /** Passes each page of a listing to the visitor, until it returns false. */
    void forEachPage(String path, Map<String, String> query, Predicate<JsonNode> visitor) throws IOException {
        Map<String, String> parameters = new LinkedHashMap<>(query);
        JsonNode page = get(path, parameters);
        while (visitor.test(page) && page.hasNonNull("next")) {
            parameters.put("cursor", page.get("next").asText());
            page = get(path, parameters);
        }
    }

    JsonNode post(String path, JsonNode body) throws IOException {
        return call(path, JSON.writeValueAsBytes(body));
    }

    @Override
    public String toString() {
        return address.toString();
    }

    private JsonNode call(String target, byte @Nullable [] body) throws IOException {
        for (String token : tokens.values()) {
            HttpURLConnection connection = connect(target, token, body);
            int status = send(connection, body);
            if (status != HttpURLConnection.HTTP_UNAUTHORIZED) {
                return response(connection, status);
            }
        }
        throw new IOException("the gateway at " + address + " does not accept the token from "
                + String.join(" or ", tokens.keySet()));
    }

    private HttpURLConnection connect(String target, @Nullable String token, byte @Nullable [] body)
            throws IOException {
        var connection = (HttpURLConnection)
                URI.create("http://" + address + target).toURL().openConnection(Proxy.NO_PROXY);
        connection.setConnectTimeout(CONNECT_MILLIS);
        connection.setReadTimeout(READ_TIMEOUT_MILLIS);
        connection.setInstanceFollowRedirects(false);
        connection.setRequestProperty("Connection", "close"); // A reused connection could be closed during a POST.
        if (token != null) {
            connection.setRequestProperty("Authorization", "Bearer " + token);
        }
        if (body != null) {
            connection.setDoOutput(true);
            connection.setRequestProperty("Content-Type", "application/json");
            connection.setFixedLengthStreamingMode(
                    body.length); // Without this, the JDK silently retries a failed POST.
        }
        try {
            connection.connect();
        } catch (IOException failure) {
            throw new IOException(
                    "no gateway answers at " + address + " (" + failure
                            + "). Is one running? --admin names another address.",
                    failure);
        }
        return connection;
    }

    private int send(HttpURLConnection connection, byte @Nullable [] body) throws IOException {
        try {
            if (body != null) {
                connection.getOutputStream().write(body);
            }
            return connection.getResponseCode();
        } catch (HttpRetryException challenged) {
            return challenged.responseCode();
        } catch (IOException failure) {
            throw noResponse(connection, failure);
        }
    }

    private InDoubtException noResponse(HttpURLConnection connection, IOException failure) {
        return new InDoubtException(
                "the gateway at " + address + " gave no response (" + failure.getMessage() + ")"
                        + (connection.getDoOutput() ? ". Keys may have changed: its log has a line for each." : ""),
                failure);
    }

    private JsonNode response(HttpURLConnection connection, int status) throws IOException {
        boolean ok = status == HttpURLConnection.HTTP_OK;
        JsonNode json;
        try (InputStream in = ok ? connection.getInputStream() : connection.getErrorStream()) {
            json = JSON.readTree(in);
        } catch (IOException cutShort) {
            throw noResponse(connection, cutShort);
        }
        if (ok) {
            return json;
        }
        String detail = TerminalEscaper.safe(json.path("detail").asText()
                + (json.has("cause") ? " The cause: " + json.get("cause").asText() : ""));
        if (status == HttpURLConnection.HTTP_BAD_REQUEST) {
            throw new BadRequestException(detail);
        }
        boolean isRefusal = status < HttpURLConnection.HTTP_INTERNAL_ERROR
                || json.path("code").asText().equals("store_unavailable");
        throw isRefusal ? new IOException(detail) : new InDoubtException(detail, null);
    }
}
