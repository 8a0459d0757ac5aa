package dev.semel.server.postgres;

import dev.semel.server.config.StoreConfig;
import dev.semel.server.storage.StoreClient;
import dev.semel.server.storage.StoreContract;
import dev.semel.server.testing.PostgresServer;

class PostgresContractTest extends StoreContract {
    @Override
    protected StoreConfig.Location start() throws Exception {
        var server = PostgresServer.shared();
        return StoreClient.locationOf(server.url(server.newDatabase()));
    }

    @Override
    protected void stop() {}
}
