package dev.semel.core.select;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.core.async.Failures;
import dev.semel.core.codec.Bytes;
import dev.semel.core.codec.Hasher;
import dev.semel.core.codec.PercentEncoding;
import dev.semel.core.fake.PolicyBuilder;
import dev.semel.core.fake.RequestBuilder;
import dev.semel.core.http.ContentCoding;
import dev.semel.core.http.Headers;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.PathPattern;
import dev.semel.core.http.Refusal;
import dev.semel.core.http.Response;
import dev.semel.core.http.WholeBody;
import dev.semel.core.protocol.Protocol;
import dev.semel.core.protocol.Verdict;
import dev.semel.core.protocol.grpc.PaddedBase64;
import dev.semel.core.protocol.registry.Protocols;
import dev.semel.core.protocol.registry.Protocols.ProtocolName;
import graphql.language.Document;
import graphql.language.OperationDefinition;
import graphql.language.SDLDefinition;
import graphql.parser.InvalidSyntaxException;
import graphql.parser.Parser;
import graphql.parser.ParserEnvironment;
import graphql.parser.ParserOptions;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** What must hold for any bytes that the parsers of GraphQL, JSON-RPC, gRPC and the content codings are given. */
public final class ProtocolFuzzTargets {
    private static final int LIMIT = 1 << 16;
    private static final SelectorPlan PLAN =
            new SelectorPlan(PolicyBuilder.selectors("proto:/1", "proto:/2/1"), PolicyBuilder.selectors("proto:/3"));

    private ProtocolFuzzTargets() {}

    /** Whatever graphql-java can execute has the same tokens here, and a mutation just where it has one. */
    public static void graphQl(byte[] input) {
        Protocol.Call call =
                ProtocolName.GRAPHQL.implementation().parse(request("application/graphql", Bytes.of(input)));
        Hasher tokens = new Hasher();
        Document document;
        try {
            document = Parser.parse(ParserEnvironment.newParserEnvironment()
                    .document(PercentEncoding.text(Bytes.of(input).octets()))
                    .parserOptions(ParserOptions.newParserOptions()
                            .parsingListener(token -> tokens.add(token.getText()))
                            .build())
                    .build());
        } catch (InvalidSyntaxException | NumberFormatException malformed) {
            return;
        }
        if (document.getDefinitions().stream().anyMatch(SDLDefinition.class::isInstance)) {
            assertThat(call.mayMutate()).isTrue();
            return;
        }
        assertThat(call.canonical())
                .isEqualTo(Bytes.of(new Hasher().add(tokens.digest()).digest()));
        assertThat(call.mayMutate())
                .isEqualTo(document.getDefinitionsOfType(OperationDefinition.class).stream()
                        .anyMatch(operation -> operation.getOperation() == OperationDefinition.Operation.MUTATION));
    }

    /** The input is a call, and a response to it. A replay is stable: given the same ids again, it does not change. */
    public static void messages(byte[] input) {
        Bytes text = Bytes.of(input);
        for (ProtocolName name : List.of(ProtocolName.JSONRPC, ProtocolName.GRAPHQL)) {
            Protocol protocol = name.implementation();
            for (String type : List.of("application/json", "text/event-stream")) {
                RequestParts call = request("application/json", text);
                assertThat(protocol.parse(call).canonical()).isNotNull();
                HttpHeaders headers = Headers.unchecked().set("Content-Type", type);
                assertThat(protocol.verdicts(call, LIMIT)
                                .of(Verdict.STORE, headers, WholeBody.of(text))
                                .join())
                        .isNotNull();
                replay(protocol, call, protocol.headersToStore(call, headers), text);

                RequestParts single = request("application/json", Bytes.utf8("{\"id\":\"new\",\"method\":\"pay\"}"));
                Bytes replayed = replay(protocol, single, headers, text);
                if (replayed != null) {
                    assertThat(replay(protocol, single, headers, replayed).octets())
                            .isEqualTo(replayed.octets());
                }
            }
        }
    }

    /** The input is a gRPC request, a message, and a compressed body. Each is read or refused, and nothing else. */
    public static void frames(byte[] input) {
        Bytes bytes = Bytes.of(input);
        Base64.Encoder base64 = Base64.getEncoder();
        String half = base64.encodeToString(Arrays.copyOf(input, input.length / 2));
        String rest = base64.encodeToString(Arrays.copyOfRange(input, input.length / 2, input.length));
        assertThat(PaddedBase64.decode(Bytes.utf8(half + rest))).isEqualTo(bytes);

        for (String type : List.of("application/grpc", "application/grpc-web-text", "application/x-protobuf")) {
            read(request(type, bytes));
        }
        for (ContentCoding coding : ContentCoding.values()) {
            assertThat(coding.windowBytes(bytes, LIMIT)).isBetween(1L, 16L << 20);
            RequestParts coded = request("application/x-protobuf", bytes);
            coded.request().headers().set("Content-Encoding", coding.name());
            read(coded);
        }
    }

    private static void read(RequestParts request) {
        request.request().headers().set("grpc-encoding", "gzip");
        Protocol protocol =
                Protocols.ofRequest(ProtocolName.HTTP, request.request().headers());
        unlessRefused(protocol.readBody(request, LIMIT).thenCompose(body -> {
            assertThat(body.length()).isLessThanOrEqualTo((int)
                    Math.max(LIMIT, request.request().body().length()));
            request.document().addCanonical(new Hasher());
            return protocol.readRest(request, LIMIT);
        }));
    }

    private static Bytes replay(Protocol protocol, RequestParts call, HttpHeaders headers, Bytes text) {
        Response stored = new Response(HttpResponseStatus.OK, headers.copy(), WholeBody.of(text), Outcome.REPLAYED);
        return unlessRefused(
                protocol.replay(call, stored, LIMIT).thenApply(replay -> ((WholeBody) replay.body()).bytes()));
    }

    private static <T> T unlessRefused(CompletableFuture<T> result) {
        return result.exceptionally(failure -> {
                    if (Failures.cause(failure) instanceof Refusal) {
                        return null;
                    }
                    throw new AssertionError(failure);
                })
                .join();
    }

    private static RequestParts request(String type, Bytes body) {
        RequestBuilder request =
                RequestBuilder.of("POST", "/").header("Content-Type", type).body(body.octets());
        return new RequestParts(request.whole(), PathPattern.parse("/**"), PLAN);
    }
}
