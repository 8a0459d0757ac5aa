package dev.semel.core.select;

import static java.util.Objects.requireNonNull;

import dev.semel.core.async.Failures;
import dev.semel.core.codec.Bytes;
import dev.semel.core.codec.Hasher;
import dev.semel.core.http.CanonicalPath;
import dev.semel.core.http.ConnectionAuth;
import dev.semel.core.http.ContentCoding;
import dev.semel.core.http.OperationHeaders;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.PathPattern;
import dev.semel.core.http.Refusal;
import dev.semel.core.http.Request;
import dev.semel.core.http.WholeBody;
import io.netty.util.AsciiString;
import io.netty.util.NetUtil;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** A request as selectors see it. Each part is parsed when it is first asked for. */
public final class RequestParts {
    public static final int MAX_BATCH = 1000;

    private final Request request;
    private final PathPattern pattern;
    private final SelectorPlan plan;
    private @Nullable CanonicalPath path;
    private @Nullable CanonicalPath comparedPath;
    private @Nullable BodyDocument document;
    private @Nullable List<String> operationHeaders;

    /** What the members of a batch have selected in their common head, which each would otherwise parse again. */
    private @Nullable Map<Selector, Optional<String>> headOfBatch;

    /** Why the body's content coding could not be undone. */
    private @Nullable UnreadableException undecodable;

    public RequestParts(Request request, PathPattern pattern, SelectorPlan plan) {
        this.request = request;
        this.pattern = pattern;
        this.plan = plan;
    }

    /** The request as records of format 1 saw it: with path parameters, still compressed, and with strict JSON. */
    public RequestParts asInFormat1(SelectorPlan format1Plan) {
        RequestParts parts = new RequestParts(request, pattern, format1Plan);
        parts.path = CanonicalPath.withParameters(request.target());
        parts.comparedPath = parts.path;
        parts.operationHeaders = List.of();
        parts.document = new BodyDocument(sentBody(), request.headers(), format1Plan, JsonStrictness.STRICT);
        return parts;
    }

    public Request request() {
        return request;
    }

    public CanonicalPath path() {
        if (path == null) {
            path = pattern.respell(request.path());
        }
        return path;
    }

    /** Reads the body into memory, and undoes its compression for {@link #document}. It fails with a {@link Refusal}. */
    public CompletableFuture<Bytes> readBody(int limit) {
        CompletableFuture<Bytes> sent = request.gather(limit);
        return ContentCoding.isCoded(request.headers())
                ? sent.thenCompose(coded -> useCompressedBody(coded, ContentCoding.of(request.headers()), limit))
                : sent;
    }

    /** Makes these bytes the {@link #document}, and gives them back. */
    public Bytes useBody(Bytes body) {
        document = new BodyDocument(body, request.headers(), plan);
        return body;
    }

    /** Like {@link #useBody}, after decompressing. {@code coding} is null for one that is not known here. */
    public CompletableFuture<Bytes> useCompressedBody(Bytes coded, @Nullable ContentCoding coding, int limit) {
        return RequestDecoder.decode(request, coding, coded, limit).handle((decoded, failure) -> {
            if (failure == null) {
                return useBody(decoded);
            }
            if (Failures.cause(failure) instanceof UnreadableException unreadable) {
                undecodable = coded.length() > 0 ? unreadable : null;
                return useBody(coded);
            }
            throw new CompletionException(Failures.cause(failure));
        });
    }

    /** The body, which must have been read. */
    public BodyDocument document() {
        if (document == null) {
            document = new BodyDocument(sentBody(), request.headers(), plan);
        }
        return document;
    }

    /**
     * The request once for each element of a body that is a JSON array, with that element as its body. It is null for
     * any other body, and throws a {@link Refusal} for too long an array.
     */
    public @Nullable List<RequestParts> jsonBatch() {
        List<JsonValue> elements = JsonValue.of(document().bytes()).elements(MAX_BATCH + 1);
        if (elements.size() > MAX_BATCH) {
            throw new Refusal(
                    Outcome.REQUEST_TOO_LARGE, "A batch can have at most " + MAX_BATCH + " calls. Send a smaller one.");
        }
        if (elements.isEmpty()) {
            return null;
        }
        Map<Selector, Optional<String>> head = new HashMap<>();
        return elements.stream()
                .map(element -> {
                    RequestParts member = new RequestParts(request, pattern, plan);
                    member.document = document().member(element.text());
                    member.headOfBatch = head;
                    return member;
                })
                .toList();
    }

    /**
     * Like {@link #valueIfReadable}, but it throws a {@link Refusal} if the part cannot be read. Taking it for absent would
     * let the request run without its key or its lock.
     */
    public @Nullable String value(Selector selector) {
        String value = valueIfReadable(selector);
        Refusal refusal = value == null ? refusalIfUnreadable(List.of(selector)) : null;
        if (refusal != null) {
            throw refusal;
        }
        return value;
    }

    /** The refusal for a request in which one of these parts was looked for, and could not be read. */
    public @Nullable Refusal refusalIfUnreadable(List<Selector> selectors) {
        for (Selector selector : selectors) {
            if (selector.source().isBody()) {
                UnreadableException why =
                        undecodable != null ? undecodable : document().unreadable(selector.source());
                if (why != null) {
                    return why.refusalToSelect(selector);
                }
            }
        }
        return null;
    }

    /** The selected octet string, or null when the part is missing, empty, unreadable or JSON's null. */
    public @Nullable String valueIfReadable(Selector selector) {
        String text = text(selector);
        boolean missing = text == null
                || text.isEmpty()
                || (text.equals("null")
                        && selector.source().isBody()
                        && document().isLiteral(selector));
        return missing ? null : text;
    }

    /** The selected octet string as it stands, or null when the part is missing. */
    public @Nullable String text(Selector selector) {
        if (selector.source().isBody()) {
            return document().text(selector);
        }
        Selector.HeadPart reader = selector.source().headPart();
        return headOfBatch == null
                ? reader.read(this, selector)
                : headOfBatch
                        .computeIfAbsent(selector, part -> Optional.ofNullable(reader.read(this, part)))
                        .orElse(null);
    }

    @Nullable
    String queryField(Selector selector) {
        try {
            return FormFields.urlEncoded(query()).value(selector.name());
        } catch (UnreadableException limit) {
            throw limit.refusalToSelect(selector);
        }
    }

    @Nullable
    String pathSegment(Selector selector) {
        int index = pattern.indexOf(selector.name());
        return index < 0 || index >= path().segments().size()
                ? null
                : path().segments().get(index);
    }

    /** Adds the endpoint that a business key holds for: the host name, the method and the canonical path. */
    public void addEndpoint(Hasher hasher) {
        addEndpoint(hasher, path(), List.of());
    }

    /** Adds the endpoint for comparing requests: with its path's parameters, and without its ignored segments. */
    public void addComparedEndpoint(Hasher hasher, List<Selector> ignored) {
        if (comparedPath == null) {
            comparedPath = request.target().indexOf(';') < 0
                    ? path()
                    : pattern.respell(CanonicalPath.withoutSessionId(request.target()));
        }
        addEndpoint(hasher, comparedPath, ignored);
    }

    private void addEndpoint(Hasher hasher, CanonicalPath path, List<Selector> ignored) {
        String host = request.hostName();
        // One service has many addresses, and a retry may well use another.
        hasher.add(host.startsWith("[") || NetUtil.isValidIpV4Address(host) ? "" : host)
                .add(request.method().name());
        List<String> segments = path.segments();
        for (int i = 0; i < segments.size(); i++) {
            hasher.add(isIgnored(i, ignored) ? "" : segments.get(i));
        }
        hasher.add((String) null);
    }

    /** Adds the {@link OperationHeaders} that the request has, except those that the plan ignores. */
    public void addOperationHeaders(Hasher hasher) {
        if (operationHeaders == null) {
            operationHeaders = new ArrayList<>(0);
            for (AsciiString name : OperationHeaders.NAMES) {
                if (request.headers().contains(name)
                        && !plan.ignoredNames(Selector.Source.HEADER).contains(name.toString())) {
                    operationHeaders.add(name + ":" + header(name.toString()));
                }
            }
        }
        for (String line : operationHeaders) {
            hasher.add(line);
        }
    }

    /** Adds the query without its order or the plan's ignored fields. */
    public void addCanonicalQuery(Hasher hasher) {
        Bytes query = query();
        if (query.length() == 0 && !plan.ignoresAny(Selector.Source.QUERY)) {
            hasher.add((String) null);
            return;
        }
        try {
            hasher.add(FormFields.urlEncoded(query).canonical(plan.ignoredNames(Selector.Source.QUERY)));
        } catch (UnreadableException limit) {
            hasher.add(query);
        }
    }

    private boolean isIgnored(int segment, List<Selector> ignored) {
        for (Selector selector : ignored) {
            if (selector.source() == Selector.Source.PATH && pattern.indexOf(selector.name()) == segment) {
                return true;
            }
        }
        return false;
    }

    private Bytes sentBody() {
        return ((WholeBody) request.body()).bytes();
    }

    private Bytes query() {
        int pathEnd = request.rawPath().length();
        return pathEnd == request.target().length()
                ? Bytes.EMPTY
                : Bytes.ofOctets(request.target().substring(pathEnd + 1));
    }

    @Nullable
    String header(String name) {
        String found = null;
        for (Iterator<String> values = request.headers().valueStringIterator(name); values.hasNext(); ) {
            found = SelectedValues.join(found, values.next());
        }
        // A user who has signed in on the connection sends no more credentials.
        Bytes signIn = request.client().signIn();
        boolean isSignedIn = signIn != null
                && name.equals("authorization")
                && (found == null || ConnectionAuth.isCredentials(found));
        return isSignedIn ? requireNonNull(signIn).hex() : found;
    }
}
