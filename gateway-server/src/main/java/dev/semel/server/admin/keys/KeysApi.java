package dev.semel.server.admin.keys;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.codec.Bytes;
import dev.semel.core.http.Request;
import dev.semel.core.http.Response;
import dev.semel.core.reconcile.ReconcileContext;
import dev.semel.core.reconcile.Reconciler;
import dev.semel.core.record.KeyState;
import dev.semel.server.admin.api.AdminApiException;
import dev.semel.server.admin.api.AdminResponses;
import dev.semel.server.admin.api.QueryParameters;
import dev.semel.server.config.Config;
import dev.semel.server.config.Operator;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The calls under {@code /keys}, on one event loop. */
public record KeysApi(ReconcileContext context, Reconciler reconciler, Supplier<Config> config) {
    public CompletableFuture<Response> list(Request request) {
        KeyListing listing = new KeyListing(context, config.get(), query(request, "key", "id", "cursor", "csv"));
        return awaitIndex(listing.filter())
                .thenCompose(complete -> listing.run()
                        .thenCompose(done -> AdminResponses.json(request, json -> {
                            json.writeBooleanField("searching", !complete);
                            listing.writeMembers(json);
                        })));
    }

    public CompletableFuture<Response> count(Request request) {
        Map<String, String> query = query(request, "key");
        KeyScan scan =
                new KeyScan(context, query.get("key"), KeyFilter.of(query::get).inAnySpelling());
        return awaitIndex(scan.filter())
                .thenCompose(complete -> scan.count()
                        .thenCompose(count -> AdminResponses.json(request, json -> {
                            json.writeNumberField("count", count);
                            json.writeBooleanField("searching", !complete);
                        })));
    }

    public CompletableFuture<Response> release(Request request, Operator operator) {
        return change(request, operator, SettleRequest::parseRelease);
    }

    public CompletableFuture<Response> complete(Request request, Operator operator) {
        return change(request, operator, SettleRequest::parseComplete);
    }

    public CompletableFuture<Response> erase(Request request, Operator operator) {
        return change(request, operator, SettleRequest::parseErase);
    }

    public CompletableFuture<Response> settleFile(Request request, Operator operator) {
        return change(request, operator, SettleRequest::parseFile);
    }

    private CompletableFuture<Response> change(
            Request request, Operator operator, Function<Bytes, SettleRequest> parser) {
        // Ignoring ?dryRun=true would change keys.
        if (!request.target().equals(request.rawPath())) {
            throw AdminApiException.badRequest("This call takes a JSON body, and no query.");
        }
        String address = request.headers().get("X-Forwarded-For", "");
        return request.gather(SettleRequest.MAX_BYTES)
                .thenCompose(body -> context.loop().offload(() -> parser.apply(body)))
                .thenCompose(parsed -> awaitIndex(parsed.filter()).thenCompose(complete -> {
                    SettleOperation operation = new SettleOperation(
                            context, parsed, new AuditTrail(context, operator, address, parsed.reason()));
                    return operation.run().thenCompose(done -> {
                        if (!parsed.dryRun()) {
                            reconciler.keysSettled();
                        }
                        return AdminResponses.json(request, json -> {
                            json.writeBooleanField("searching", !complete);
                            operation.writeMembers(json);
                        });
                    });
                }));
    }

    /** Completes with false if the result may lack keys, because a sweep is still filling the index of unknown keys. */
    private CompletableFuture<Boolean> awaitIndex(KeyFilter filter) {
        return filter.keyState() == KeyState.UNKNOWN
                ? context.loop().resumeAfter(reconciler.awaitIndex())
                : completedFuture(true);
    }

    private static Map<String, String> query(Request request, String... ownNames) {
        return QueryParameters.of(
                request,
                Stream.concat(Stream.of(ownNames), KeyFilter.NAMES.stream()).toList());
    }
}
