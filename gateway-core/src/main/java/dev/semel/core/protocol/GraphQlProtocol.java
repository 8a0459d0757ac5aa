package dev.semel.core.protocol;

import dev.semel.core.async.Loop;
import dev.semel.core.codec.Bytes;
import dev.semel.core.http.WholeBody;
import dev.semel.core.policy.Verdict;
import dev.semel.core.select.BodyDocument;
import dev.semel.core.select.Hasher;
import dev.semel.core.select.JsonValue;
import dev.semel.core.select.PercentEncoding;
import dev.semel.core.select.RequestParts;
import dev.semel.core.select.Selector;
import io.netty.handler.codec.http.HttpHeaders;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** GraphQL over HTTP. A request passes unguarded only if its document proves that it is not a mutation. */
final class GraphQlProtocol implements Protocol {
    private static final List<Selector> IGNORED = List.of(Selector.parse("json:/query"));
    private static final List<String> MEMBERS = List.of("query", "operationName", "extensions");
    private static final Pattern RAW_DOCUMENT_TYPE = Pattern.compile("(?i)application/graphql\\s*(;.*)?");
    /** Some servers let the URL override the body. */
    private static final List<Selector> IN_URL =
            List.of(Selector.parse("query:query"), Selector.parse("query:operationName"));

    /** The codes and messages with which servers reject a request before any resolver runs. */
    private static final Set<String> NOT_EXECUTED = Set.of(
            "PERSISTED_QUERY_NOT_FOUND",
            "PERSISTED_QUERY_NOT_SUPPORTED",
            "PersistedQueryNotFound",
            "PersistedQueryNotSupported",
            "GRAPHQL_PARSE_FAILED",
            "GRAPHQL_VALIDATION_FAILED");

    @Override
    public List<Selector> ignoredParts() {
        return IGNORED;
    }

    /** The parser is slow to load and costs far more for each byte than a JSON parser, so a new document leaves the loop. */
    @Override
    public long parsingCost(BodyDocument body) {
        int length = body.bytes().length();
        String text = length > Loop.INLINE_BYTES || isRawDocument(body)
                ? null
                : body.jsonMembers(MEMBERS)
                        .getOrDefault("query", JsonValue.MISSING)
                        .string();
        return text != null && GraphQlDocument.isCached(text) ? length : Long.MAX_VALUE;
    }

    @Override
    public @Nullable List<RequestParts> batch(RequestParts request) {
        return request.jsonBatch();
    }

    @Override
    public Call parse(RequestParts call) {
        BodyDocument body = call.document();
        boolean isRaw = isRawDocument(body);
        Map<String, JsonValue> members = body.jsonMembers(MEMBERS);
        JsonValue query = members.getOrDefault("query", JsonValue.MISSING);
        String text = isRaw ? PercentEncoding.text(body.bytes().octets()) : query.string();
        GraphQlDocument document = text == null ? null : GraphQlDocument.of(text);

        Hasher canonical = new Hasher();
        if (!isRaw || document == null) {
            body.addCanonical(canonical);
        }
        if (!isRaw && members.isEmpty()) {
            canonical.add(body.isForm() ? Bytes.EMPTY : body.bytes());
        } else if (!isNamedByHash(text, members.getOrDefault("extensions", JsonValue.MISSING))) {
            canonical.add(document == null ? query.text() : document.tokens());
        }
        boolean mayMutate = document == null
                || IN_URL.stream().anyMatch(parameter -> call.text(parameter) != null)
                || document.mayMutate(
                        members.getOrDefault("operationName", JsonValue.MISSING).string());
        return new Call(mayMutate, Bytes.of(canonical.digest()));
    }

    private static boolean isRawDocument(BodyDocument body) {
        return RAW_DOCUMENT_TYPE.matcher(body.contentType()).matches();
    }

    /**
     * A client of automatic persisted queries sends the document's hash alone, and adds the document only when asked.
     * Its retry is the same request either way.
     */
    private static boolean isNamedByHash(@Nullable String document, JsonValue extensions) {
        String hash = extensions.get("persistedQuery").get("sha256Hash").string();
        return hash != null
                && (document == null
                        || hash.equalsIgnoreCase(HexFormat.of().formatHex(Hasher.sha256Of(Bytes.utf8(document)))));
    }

    @Override
    public Verdict verdict(RequestParts request, HttpHeaders headers, WholeBody body) {
        Bytes text = SmallResponses.decoded(headers, body);
        List<JsonValue> results = text == null ? List.of() : JsonValue.of(text).oneOrMany(Integer.MAX_VALUE);
        return !results.isEmpty() && results.stream().allMatch(GraphQlProtocol::wasNotExecuted)
                ? Verdict.RELEASE
                : Verdict.STORE;
    }

    /** Missing data alone proves nothing: some servers leave it out after a resolver has failed. */
    private static boolean wasNotExecuted(JsonValue result) {
        Map<String, JsonValue> members = result.members("data", "errors");
        JsonValue data = members.get("data");
        List<JsonValue> errors =
                members.getOrDefault("errors", JsonValue.MISSING).elements(Integer.MAX_VALUE);
        return (data == null || data.isNull())
                && !errors.isEmpty()
                && errors.stream().allMatch(GraphQlProtocol::isRejection);
    }

    /** An error with a path comes from a resolver, which may be passing on another service's code. */
    private static boolean isRejection(JsonValue error) {
        return !error.get("path").isArray()
                && (isNotExecuted(error.get("message"))
                        || isNotExecuted(error.get("extensions").get("code")));
    }

    private static boolean isNotExecuted(JsonValue codeOrMessage) {
        String text = codeOrMessage.string();
        return text != null && NOT_EXECUTED.contains(text);
    }
}
