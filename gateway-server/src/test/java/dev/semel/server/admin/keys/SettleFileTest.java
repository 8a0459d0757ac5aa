package dev.semel.server.admin.keys;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettleFileTest {
    private static List<String> decisions(String text) {
        return SettleFile.parse(text).namedKeys().stream()
                .map(named -> named.key() + " "
                        + (named.action() instanceof SettleAction.Complete complete
                                ? complete.response().status() + " "
                                        + complete.response().headers().get("Content-Type") + " "
                                        + complete.response().body().bytes().octets()
                                : "release"))
                .toList();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "key,action,status,body\na,complete,201,\"{\"\"id\"\":7.50}\"\nb,release,,\n",
                "\uFEFFKEY;Action ;Status;Body\r\n\r\na;Complete;201,0;\"{\"\"id\"\":7.50}\"\r\n;;;\r\nb;RELEASE;;\r\n",
                "Unknown keys\n\nnote\tkey\taction\tstatus\tbody\nx\ta\tcomplete\t201.0\t{\"id\":7.50}\ny\tb\trelease\n",
                "sep=;\n\"key\";\"action\";\"status\";\"body\"\na;complete;201;{\"id\":7.50}\nb;release\nb;release\nc;\n",
                "{\"key\":\"a\",\"action\":\"complete\",\"status\":201,\"body\":{\"id\":7.50}}\r\n\r\n{\"key\":\"b\",\"action\":\"release\",\"status\":null}"
            })
    void readsAFileAsSpreadsheetsAndDatabasesSaveIt(String text) {
        assertThat(decisions(text)).containsExactly("a 201 application/json {\"id\":7.50}", "b release");
        assertThat(decisions(String.join("", SettleFile.parse(text).parts().toList())))
                .isEqualTo(decisions(text));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        key,verb/a,release | needs a header row
        key,action/a, | No row has an action
        key,action//a,relase | Line 3: the action 'relase'
        key,action/,release | neither a key nor an id
        key,action,status/a,complete,paid | the row has 'paid'
        key,action,status/a,complete,201/a,release, | Line 3: it contradicts line 2
        key,action,status,body/a,complete,201,one,two | more cells than the header
        key,action,status,Status/a,complete,201,200 | two columns named 'status'
        key,action/"a,release | not valid CSV
        key,action,claimedAt/a,release,1.2.2030 | claimedAt is '1.2.2030'
        key,action,status,headers/a,complete,201,Location | write headers as
        key,action,status,headers,body/a,complete,201,Content-Type: a+json,{ | not valid JSON
        {"key":"a","action":"release"}/{"key": | Line 2 is not valid JSON
        """)
    void namesTheLineAndTheFault(String lines, String message) {
        assertThatThrownBy(() -> SettleFile.parse(lines.replace('/', '\n'))).hasMessageContaining(message);
    }

    @ParameterizedTest
    @ValueSource(strings = {"=1+1", "+1", "-a", "@SUM(A1)", " =1", "'=1", "'plain", "-5", "a;=1,\"b\"", " padded "})
    void anExportedKeyIsNoFormulaAndReadsBack(String key) {
        String row = KeyCsv.row(
                SettleRequest.JSON.createObjectNode().put("key", key).put("action", "release"),
                List.of(),
                text -> text);
        assertThat(row).startsWith("\"").doesNotContainPattern("^\"\\s*([=+@]|-\\D)");
        assertThat(decisions(KeyCsv.header(List.of()) + "\n" + row)).containsExactly(key + " release");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        {"id":7            |                          | is not valid JSON
        [1,2,]             |                          | is not valid JSON
        {'id':7}           |                          | is not valid JSON
        {“id”:7}           |                          | has curly quotes, and is not valid JSON
        {"id":\u00A07}     |                          | has a no-break space, and is not valid JSON
        {"said":"“hello”"} |                          |
        order 7            |                          |
        [ok] “done”        | Content-Type: text/plain |
        """)
    void warnsOfABodyThatSeemsMeantAsJson(String body, String headers, String fault) {
        String row = SettleRequest.JSON
                .createObjectNode()
                .put("key", "a")
                .put("action", "complete")
                .put("status", 201)
                .put("headers", headers)
                .put("body", body)
                .toString();
        assertThat(SettleFile.parse(row).warnings())
                .isEqualTo(fault == null ? List.of() : List.of("Line 1: its body " + fault + "."));
    }

    @Test
    void aRepeatIsLeftOutAndAContradictionFoundHoweverFarApartTheyAre() {
        String rows = IntStream.range(0, 5000).mapToObj(i -> i + ",release\n").collect(Collectors.joining());
        assertThat(decisions("key,action\n" + rows + rows + rows)).hasSize(5000).doesNotHaveDuplicates();
        assertThatThrownBy(() -> SettleFile.parse("key,action,status\n" + rows + "7,complete,201"))
                .hasMessageContaining("Line 5002: it contradicts line 9");
    }

    @Test
    void aQuoteThatIsNeverClosedIsRefusedEarly() {
        assertThatThrownBy(() -> SettleFile.parse("key,action\na,release\n\"" + "b,release\n".repeat(300_000)))
                .hasMessageContaining("The row after line 2 is too long");
    }
}
