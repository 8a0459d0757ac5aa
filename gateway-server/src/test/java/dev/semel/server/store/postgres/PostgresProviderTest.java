package dev.semel.server.store.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.semel.server.config.ConfigException;
import dev.semel.server.config.StoreConfig;
import dev.semel.server.config.load.ConfigSource;
import dev.semel.server.store.postgres.url.PostgresLocation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PostgresProviderTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            postgresql://u@h                                        | [h:5432]         | u   | u   | ''   | prefer
            POSTGRES://u:p%40ss@a:1,[::1]/my%20db?sslmode=REQUIRE   | [a:1, [::1]:5432] | my db | u | p@ss | require
            postgres://h/db?user=a%40b&password=x+y&connect_timeout=5 | [h:5432]       | db  | a@b | x+y  | prefer
            postgres://u@h/db?sslrootcert=ca                        | [h:5432]         | db  | u   | ''   | verify-full
            postgres://u@h/db?sslrootcert=ca&sslmode=require        | [h:5432]         | db  | u   | ''   | verify-ca
            postgres://u@h/db?sslrootcert=system&target_session_attrs=read-write | [h:5432] | db | u | '' | verify-full
            postgres://u@h/db?sslrootcert=system&sslmode=require    | [h:5432]         | db  | u   | ''   | verify-full
            postgres://u@h/db?sslmode=verify-ca                     | [h:5432]         | db  | u   | ''   | verify-full
            postgres://u@h/db?pgbouncer=true&connection_limit=1&schema=a&connect_timeout=0 | [h:5432] | db | u | '' | prefer
            postgres://u@h/db?keepalives=1&keepalives_idle=30&sslaccept=strict | [h:5432] | db | u | '' | verify-full
            postgresql+asyncpg://u@h/db?ssl=require                 | [h:5432]         | db  | u   | ''   | require
            postgres://u@h/db?sslmode=no-verify                     | [h:5432]         | db  | u   | ''   | require
            jdbc:postgresql://h/db?user=u&password=p&ssl=true&ApplicationName=x&prepareThreshold=0 | [h:5432] | db | u | p | verify-full
            """)
    void readsAnApplicationsUrl(String url, String hosts, String database, String user, String password, String sslMode)
            throws Exception {
        var location = (PostgresLocation) read("url: '" + url + "'").location();
        assertThat(location.hosts()).hasToString(hosts);
        assertThat(location.database()).isEqualTo(database);
        assertThat(location.login()).isEqualTo(new StoreConfig.Login(user, password));
        assertThat(location.sslMode()).isEqualTo(sslMode);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            url: 'postgress://u:hunter2@h'                           | did you mean 'postgres
            url: 'jdbc:mysql://h/db?password=hunter2'                | unknown scheme
            url: 'postgres://h/db?pgbouncer=true&sslmod=hunter2'     | parameter 2 is not NAME=VALUE
            url: 'postgres://h/db?gssencmode=require'                | gssencmode must be one of
            url: 'jdbc:postgresql://h/db?targetServerType=secondary' | must be any or primary
            url: 'host=h password=hunter2'                           | postgresql://USER@HOST
            url: postgres                                            | postgresql://USER@HOST
            url: 'postgres:///db'                                    | Unix sockets
            url: 'postgres://u:hunter2/db'                           | the port must be
            url: 'postgres://h/db?password=hunter2@x'                | @ is written %40
            url: 'postgres://h/db?password=a&hunter2'                | parameter 2 is not NAME=VALUE
            url: 'postgres://h/db?sslmode=hunter2'                   | sslmode must be one of
            url: 'postgres://h/db?target_session_attrs=standby'      | must be one of: any, read-write, primary
            url: 'postgres://h/db?sslcert=ca'                        | go together
            url: 'postgres://h/db?sslrootcert=hunter2'               | no file
            url: 'postgres://h/db?sslmode=prefer', ca: ca            | would not check the server
            url: 'postgres://h/db', replicaAcks: 1                   | this is for Redis
            url: 'postgres://u:hunter2@h/db', passwordFile: ca       | a password already
            """)
    void explainsAMistakeWithoutThePassword(String settings, String cause) {
        assertThat(catchThrowableOfType(ConfigException.class, () -> read(settings))
                        .problems())
                .singleElement()
                .asString()
                .contains(cause)
                .doesNotContain("hunter2");
    }

    private StoreConfig read(String settings) throws Exception {
        Files.writeString(folder.resolve("ca"), "");
        Files.writeString(folder.resolve("semel.yaml"), "store: { " + settings + " }");
        return new ConfigSource(Map.of("config", "semel.yaml", "upstream", "http://app"), Map.of(), folder)
                .load()
                .store();
    }
}
