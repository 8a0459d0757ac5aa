package dev.semel.server.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.semel.core.codec.Bytes;
import dev.semel.core.fleet.FleetPublisher;
import dev.semel.core.fleet.FleetReader;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.Request;
import dev.semel.core.http.RequestHandler;
import dev.semel.core.http.Response;
import dev.semel.core.ledger.GatewayInstance;
import dev.semel.core.observe.ObserveReport;
import dev.semel.core.reconcile.ReconcileContext;
import dev.semel.core.reconcile.Reconciler;
import dev.semel.core.savings.SavingsBook;
import dev.semel.core.savings.SavingsCounter;
import dev.semel.server.admin.AdminHandler.Endpoint;
import dev.semel.server.admin.AdminHandler.Open;
import dev.semel.server.admin.AdminHandler.Read;
import dev.semel.server.admin.AdminHandler.Write;
import dev.semel.server.admin.api.AdminApiException;
import dev.semel.server.admin.api.AdminResponses;
import dev.semel.server.admin.api.QueryParameters;
import dev.semel.server.admin.keys.HistoryApi;
import dev.semel.server.admin.keys.KeysApi;
import dev.semel.server.config.Config;
import dev.semel.server.config.Operator;
import dev.semel.server.store.StoreDriver;
import dev.semel.server.telemetry.Prometheus;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** The admin port's endpoints, and the state that all event loops share for them. */
public final class AdminPort {
    /** The {@code Server} header, which a client checks before it sends the token. */
    public static final String SERVER = "semel-admin";

    private final GatewayStatus gateway;
    private final Reconciler reconciler;
    private final ObserveApi observe;
    private final Authenticator authenticator;
    private final FleetPublisher publisher;
    private final FleetReader fleet;
    private final SavingsBook savings;

    /** What it publishes goes through the store of {@code home}. It must be started and stopped on that loop. */
    public AdminPort(
            GatewayStatus gateway,
            Reconciler reconciler,
            ObserveReport report,
            SavingsCounter saved,
            ReconcileContext home) {
        observe = new ObserveApi(report, gateway);
        this.gateway = gateway;
        this.reconciler = reconciler;
        authenticator = new Authenticator(
                AdminToken.load(gateway.config().admin()),
                () -> gateway.config().admin().operators());
        String id = GatewayInstance.nameOf(gateway.instance().id());
        publisher = new FleetPublisher(home.store(), home.loop(), id, new OwnReport(gateway));
        fleet = new FleetReader(publisher, gateway.instance().liveness());
        savings = new SavingsBook(home.store(), home.loop(), id, saved);
    }

    /** Starts to publish this gateway's report and savings. */
    public void start() {
        publisher.start();
        savings.start();
    }

    /** Writes the last savings, and tells the other gateways that this one has stopped cleanly. */
    public CompletableFuture<Void> stop() {
        return CompletableFuture.allOf(savings.stop(), publisher.stop());
    }

    public RequestHandler handler(ReconcileContext context) {
        KeysApi keys = new KeysApi(context, reconciler, gateway::config);
        HistoryApi history = new HistoryApi(context);
        Map<String, Endpoint> endpoints = new HashMap<>();
        endpoints.put("/healthz", new Open(request -> text(HttpResponseStatus.OK, "ok")));
        endpoints.put("/readyz", new Open(request -> readiness()));
        endpoints.put("/metrics", new Open(this::metrics));
        endpoints.put("/status", new Read((request, operator) -> status(request, operator, context)));
        endpoints.put("/settings", new Read((request, operator) -> settings(request)));
        endpoints.put("/savings", new Read((request, operator) -> new SavingsApi(savings).read(request)));
        endpoints.put("/doctor", new Read((request, operator) -> doctor(request)));
        endpoints.put("/observe", new Read((request, operator) -> observe.read(request)));
        endpoints.put("/observe/reset", new Write((request, operator) -> observe.reset(request)));
        endpoints.put("/history", new Read((request, operator) -> history.list(request)));
        endpoints.put("/keys", new Read((request, operator) -> keys.list(request)));
        endpoints.put("/keys/count", new Read((request, operator) -> keys.count(request)));
        endpoints.put("/keys/release", new Write(keys::release));
        endpoints.put("/keys/complete", new Write(keys::complete));
        endpoints.put("/keys/erase", new Write(keys::erase));
        endpoints.put("/keys/settle", new Write(keys::settleFile));
        Endpoint file = new Open(request -> context.loop().offload(() -> ConsoleFiles.read(request.rawPath())));
        ConsoleFiles.PATHS.forEach(path -> endpoints.put(path, file));
        return new AdminHandler(authenticator, gateway::signIn, endpoints);
    }

    private CompletableFuture<Response> readiness() {
        return gateway.isReady()
                ? text(HttpResponseStatus.OK, "ready")
                : text(HttpResponseStatus.SERVICE_UNAVAILABLE, "not ready");
    }

    private static CompletableFuture<Response> text(HttpResponseStatus status, String line) {
        return completedFuture(AdminResponses.of(status, "text/plain", Bytes.utf8(line + "\n")));
    }

    private CompletableFuture<Response> metrics(Request request) {
        return request.loop()
                .offload(() -> AdminResponses.of(
                        HttpResponseStatus.OK, Prometheus.CONTENT_TYPE, Bytes.utf8(gateway.scrape())));
    }

    private CompletableFuture<Response> status(Request request, Operator operator, ReconcileContext context) {
        return request.loop()
                .resumeAfter(fleet.read())
                .thenCompose(all -> AdminResponses.json(
                        request,
                        new StatusReport(
                                gateway, operator, StatusReport.isFull(context.store()), reconciler.count(), all)));
    }

    private CompletableFuture<Response> settings(Request request) {
        String id = QueryParameters.of(request, List.of("gateway"))
                .getOrDefault(
                        "gateway", GatewayInstance.nameOf(gateway.instance().id()));
        AdminApiException.require(id.matches("[0-9a-f]{16}"), "gateway must be a gateway's id, as /status gives it.");
        return request.loop().resumeAfter(fleet.settingsOf(id)).thenCompose(rows -> {
            if (rows.isEmpty()) {
                throw new AdminApiException(
                        HttpResponseStatus.NOT_FOUND, "not_found", "The store has no settings of this gateway.");
            }
            return AdminResponses.json(request, json -> {
                json.writeObjectFieldStart("settings");
                for (List<String> row : rows) {
                    json.writeStringField(row.get(0), row.get(1));
                }
                json.writeEndObject();
            });
        });
    }

    /** Runs on its own thread, because it can block for seconds and requests need the worker pool. */
    private CompletableFuture<Response> doctor(Request request) {
        return request.loop()
                .resumeAfter(CompletableFuture.supplyAsync(
                        this::diagnosis, task -> new Thread(task, "semel-doctor").start()));
    }

    private Response diagnosis() {
        Config config = gateway.config();
        List<StoreDriver.Finding> findings = gateway.driver().diagnose();
        List<StoreDriver.Finding> reach = UpstreamCheck.all(config);
        return Response.json(HttpResponseStatus.OK, "application/json", Outcome.SERVED, json -> {
            json.writeStringField("storeName", config.store().toString());
            write(json, "store", findings);
            write(json, "upstreams", reach);
        });
    }

    private static void write(JsonGenerator json, String name, List<StoreDriver.Finding> findings) throws IOException {
        json.writeArrayFieldStart(name);
        for (StoreDriver.Finding finding : findings) {
            json.writeStartObject();
            json.writeStringField("level", finding.level().name().toLowerCase(Locale.ROOT));
            json.writeStringField("text", finding.text());
            json.writeEndObject();
        }
        json.writeEndArray();
    }
}
