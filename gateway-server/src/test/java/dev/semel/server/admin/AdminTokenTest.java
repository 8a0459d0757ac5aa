package dev.semel.server.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.semel.server.admin.api.AdminApiException;
import dev.semel.server.config.Config;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AdminTokenTest {
    @TempDir
    Path folder;

    private static Authenticator in(Path file) {
        return new Authenticator(
                AdminToken.load(new Config.Admin(new Config.Bind("127.0.0.1", 0), null, file, List.of(), null)),
                List::of);
    }

    @Test
    void gatewaysThatStartTogetherOrLaterShareOnePrivateToken() throws IOException {
        Path file = folder.resolve("state/semel/token");
        List<CompletableFuture<Authenticator>> starts = IntStream.range(0, 8)
                .mapToObj(i -> CompletableFuture.supplyAsync(() -> in(file), task -> new Thread(task).start()))
                .toList();
        List<Authenticator> tokens =
                new ArrayList<>(starts.stream().map(CompletableFuture::join).toList());
        tokens.add(in(file));
        String token = AdminToken.read(file);
        assertThat(token).hasSize(64);
        assertThat(tokens).allSatisfy(each -> each.authenticate("bearer " + token));
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                .isEqualTo("rw-------");
    }

    @Test
    void aFileFromAnEditorWorks() throws IOException {
        Authenticator token = in(Files.writeString(folder.resolve("token"), "\uFEFFmine\r\n"));
        assertThatCode(() -> token.authenticate("Bearer mine")).doesNotThrowAnyException();
    }

    @Test
    void anEmptyFileAdmitsNoEmptyToken() throws IOException {
        Path file = Files.writeString(folder.resolve("token"), "\n");
        Authenticator token = in(file);
        assertThatThrownBy(() -> token.authenticate("Bearer ")).isInstanceOf(AdminApiException.class);
        assertThat(AdminToken.read(file)).hasSize(64);
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                .isEqualTo("rw-------");
    }

    @Test
    void withNowhereToKeepOneNobodyIsAdmitted() throws IOException {
        Authenticator token = in(Files.createFile(folder.resolve("file")).resolve("token"));
        assertThatThrownBy(() -> token.authenticate("Bearer null")).hasMessageContaining("SEMEL_ADMIN_TOKEN");
    }
}
