package dev.semel.server.admin.keys;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.JsonNode;
import dev.semel.core.codec.Json;
import dev.semel.core.codec.PercentEncoding;
import dev.semel.core.ledger.KeyAdmin;
import dev.semel.core.reconcile.ReconcileContext;
import dev.semel.server.admin.api.AdminApiException;
import dev.semel.server.config.Config;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Carries out one {@code GET /keys}: a look-up by key or id, or a page of the records that match a filter. */
final class KeyListing {
    private final ReconcileContext context;
    private final Config config;
    private final @Nullable String id;
    private final List<String> spellings;
    private final KeyFilter filter;
    private final ScanCursor cursor;
    private final boolean withCsv;

    private KeyScan.Page page = new KeyScan.Page(List.of(), null);
    private String foundSpelling = "";
    private List<String> whyNotFound = List.of();

    KeyListing(ReconcileContext context, Config config, Map<String, String> query) {
        this.context = context;
        this.config = config;
        String key = query.get("key");
        id = query.get("id");
        AdminApiException.require(key == null || id == null, "Give key or id, not both.");
        spellings = key == null ? List.of() : Spellings.ofOctets(key);
        filter = KeyFilter.of(query::get).inAnySpelling();
        cursor = ScanCursor.of(query.get("cursor"), context.store());
        withCsv = query.containsKey("csv");
        AdminApiException.require(query.getOrDefault("csv", "true").equals("true"), "csv must be true, or left out.");
    }

    KeyFilter filter() {
        return filter;
    }

    CompletableFuture<Void> run() {
        boolean isLookUp = id != null || !spellings.isEmpty() || filter.captured() != null;
        return find().thenCompose(found -> {
            page = found;
            return isLookUp && found.entries().isEmpty() && found.next() == null
                    ? new MissingKey(context.keys(), config).explain(spellings).thenAccept(why -> whyNotFound = why)
                    : completedFuture(null);
        });
    }

    void writeMembers(JsonGenerator json) throws IOException {
        cursor.writeMembers(json, page.next());
        List<String> captureNames = captureNames();
        KeyJson.writeTexts(json, "captureNames", captureNames);
        if (!whyNotFound.isEmpty()) {
            KeyJson.writeTexts(json, "whyNotFound", whyNotFound);
        }
        if (withCsv) {
            json.writeStringField("csvHeader", KeyCsv.header(captureNames));
        }
        json.writeArrayFieldStart("keys");
        for (KeyAdmin.Entry entry : page.entries()) {
            Json.Members record = members -> KeyJson.writeMembers(members, entry, foundSpelling);
            json.writeStartObject();
            record.writeTo(json);
            if (withCsv) {
                JsonNode fields = SettleRequest.JSON.readTree(Json.object(record).stream());
                json.writeStringField("csv", KeyCsv.row(fields, captureNames, UnaryOperator.identity()));
            }
            json.writeEndObject();
        }
        json.writeEndArray();
    }

    private CompletableFuture<KeyScan.Page> find() {
        if (id != null) {
            return context.keys()
                    .get(id)
                    .thenApply(entry -> new KeyScan.Page(
                            entry.filter(filter::matches).stream().toList(), null));
        }
        return spellings.isEmpty() ? new KeyScan(context, null, filter).page(cursor.position()) : findSpelling(0);
    }

    private CompletableFuture<KeyScan.Page> findSpelling(int index) {
        foundSpelling = PercentEncoding.text(spellings.get(index));
        return new KeyScan(context, spellings.get(index), filter)
                .all(SettleRequest.MAX_NAMED)
                .thenCompose(entries -> entries.isEmpty() && index + 1 < spellings.size()
                        ? findSpelling(index + 1)
                        : completedFuture(new KeyScan.Page(entries, null)));
    }

    /** What the routes capture now, so that an export can write its header before it has seen every record. */
    private List<String> captureNames() {
        return config.routes().stream()
                .flatMap(route -> Stream.ofNullable(route.idempotency()))
                .flatMap(policy -> policy.capture().keySet().stream())
                .distinct()
                .toList();
    }
}
