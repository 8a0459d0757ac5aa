package dev.semel.core.reconcile;

import static java.util.Objects.requireNonNull;

import dev.semel.core.async.Loop;
import dev.semel.core.key.ProbeInputs;
import dev.semel.core.policy.Placeholder;
import dev.semel.core.policy.ProbeTemplate;
import dev.semel.core.policy.ResponseTemplate;
import dev.semel.core.record.StoredResponse;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Looks for a request's row in the backend's database. */
record SqlProbeSource(ProbeTemplate query, SqlClient database, Loop loop) implements ProbeSource {
    private static final String FOUND = "the query found a row";

    @Override
    public CompletableFuture<ProbeFinding> ask(
            ProbeInputs inputs, Asker asker, @Nullable ResponseTemplate respondWith) {
        List<String> values = query.placeholders().stream()
                .map(placeholder -> requireNonNull(inputs.value(placeholder)).text())
                .toList();
        return loop.resumeAfter(database.query(query.fill(placeholder -> "?"), values))
                .thenApply(result -> interpret(result, inputs, respondWith));
    }

    private static ProbeFinding interpret(
            SqlClient.Result result, ProbeInputs inputs, @Nullable ResponseTemplate respondWith) {
        if (result instanceof SqlClient.Unavailable unavailable) {
            return ProbeFinding.of(ProbeResult.NO_RESPONSE, unavailable.reason());
        }
        if (result instanceof SqlClient.Refused refused) {
            return ProbeFinding.of(ProbeResult.UNCLEAR, refused.reason());
        }
        if (!(result instanceof SqlClient.Row row)) {
            return ProbeFinding.of(ProbeResult.NOT_DONE, "the query found no row");
        }
        if (respondWith == null) {
            return new ProbeFinding(ProbeResult.DONE, FOUND, new StoredResponse(200, EmptyHttpHeaders.INSTANCE, null));
        }
        return ProbeFinding.done(
                FOUND,
                respondWith,
                placeholder -> placeholder instanceof Placeholder.Column column
                        ? row.columns().get(column.name())
                        : inputs.value(placeholder));
    }
}
