package dev.semel.core;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CoreArchitectureTest {
    private static final Path SOURCES = Path.of("src/main/java/dev/semel/core");
    private static final JavaClasses CORE = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("dev.semel.core");

    @Test
    void theCoreDoesNoInputOrOutput() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "io.netty.channel..",
                        "io.netty.bootstrap..",
                        "java.nio.channels..",
                        "io.netty.handler.ssl..",
                        "javax.net..",
                        "io.lettuce..",
                        "java.sql..",
                        "javax.sql..",
                        "org.sqlite..",
                        "io.micrometer..")
                .check(CORE);
    }

    @Test
    void theCoreHasNoThreadsUrlsOrClockOfItsOwn() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .haveNameMatching("java\\.lang\\.Thread|java\\.util\\.Timer|java\\.net\\.(URL|Socket|http\\.).*"
                        + "|.*(Executors|ThreadPoolExecutor|ForkJoinPool|ThreadFactory)")
                .orShould()
                .callCodeUnitWhere(
                        DescribedPredicate.describe(
                                "it reads the system's clock or uses a shared pool",
                                call -> call.getTarget()
                                        .getFullName()
                                        .matches(
                                                "java\\.lang\\.System\\.(currentTimeMillis|nanoTime)\\(\\)"
                                                        + "|java\\.time\\.\\w+\\.(now|system\\w*)\\(\\)|java\\.util\\.Date\\.<init>\\(\\)"
                                                        + "|.*CompletableFuture\\.(\\w+Async\\([^,]*\\)|(orTimeout|completeOnTimeout|delayedExecutor).*)")))
                .check(CORE);
    }

    /** A step that follows an async one runs on whichever thread attaches it last, which need not be the loop's. */
    @Test
    void futuresChangeThreadsOnlyThroughTheLoop() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.semel.core.async")
                .should()
                .callCodeUnitWhere(DescribedPredicate.describe(
                        "it bypasses Loop.submit and Loop.resumeAfter",
                        call -> call.getTarget().getFullName().matches(".*CompletableFuture\\.\\w+Async\\(.*")))
                .check(CORE);
    }

    @Test
    void packagesFormNoCycle() {
        slices().matching("dev.semel.core.(**)").should().beFreeOfCycles().check(CORE);
    }

    @Test
    void onlyTheRegistryKnowsTheProtocolsPackages() {
        // McpSessions joins MCP to the ledger, which itself depends on the protocols.
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.semel.core.protocol.*")
                .and()
                .haveNameNotMatching(".*\\.guard\\.McpSessions.*")
                .should()
                .dependOnClassesThat(resideInAPackage("dev.semel.core.protocol.*")
                        .and(resideOutsideOfPackages("..protocol.http", "..protocol.registry")))
                .check(CORE);
    }

    @Test
    void aProtocolKnowsOnlyMessagesAndSelectors() {
        noClasses()
                .that()
                .resideInAPackage("dev.semel.core.protocol..")
                .should()
                .dependOnClassesThat(resideInAPackage("dev.semel.core..")
                        .and(resideOutsideOfPackages(
                                "..core.protocol..",
                                "..core.http",
                                "..core.select",
                                "..core.codec",
                                "..core.memory",
                                "..core.async")))
                .check(CORE);
    }

    /** This reads the sources, since a header's name is a string and no dependency. */
    @Test
    void grpcIsNamedOnlyInItsPackageAndTheRegistry() throws IOException {
        List<Path> naming = new ArrayList<>();
        for (Path source : sources()) {
            if (!source.startsWith("protocol/grpc")
                    && Files.readString(SOURCES.resolve(source))
                            .toLowerCase(Locale.ROOT)
                            .contains("grpc")) {
                naming.add(source);
            }
        }
        // BodyFormat lists the media types of Protocol Buffers.
        assertThat(naming)
                .containsExactlyInAnyOrder(
                        Path.of("protocol/registry/Protocols.java"), Path.of("select/BodyFormat.java"));
    }

    @Test
    void noPackageHasMoreThan26Files() throws IOException {
        Map<Path, Long> files = sources().stream()
                .collect(groupingBy(source -> SOURCES.resolve(source).getParent(), counting()));
        assertThat(files)
                .isNotEmpty()
                .allSatisfy((folder, count) ->
                        assertThat(count).as("files in %s", folder).isLessThanOrEqualTo(26));
    }

    private static List<Path> sources() throws IOException {
        try (Stream<Path> tree = Files.walk(SOURCES)) {
            return tree.filter(Files::isRegularFile).map(SOURCES::relativize).toList();
        }
    }
}
