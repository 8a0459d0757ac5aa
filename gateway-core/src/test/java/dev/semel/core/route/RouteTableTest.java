package dev.semel.core.route;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.core.fake.RequestBuilder;
import dev.semel.core.http.CanonicalPath;
import dev.semel.core.http.PathPattern;
import dev.semel.core.http.Request;
import dev.semel.core.policy.RoutePolicy.Match;
import dev.semel.core.policy.RouteTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RouteTableTest {
    private final Random random = new Random(1);

    @Test
    void itFindsTheRouteThatTryingEachInTurnWould() {
        int matched = 0;
        for (int round = 0; round < 300; round++) {
            RouteTable<Integer> table = new RouteTable<>();
            List<Match> routes = new ArrayList<>();
            for (int i = 0; i < 12; i++) {
                routes.add(new Match(
                        oneOf(null, null, "a.example", "*.example", "*.a.example"),
                        PathPattern.parse(path("a", "b", "A", "*") + oneOf("/", "/**")),
                        random.nextBoolean() ? Set.of() : Set.of(oneOf("GET", "POST"))));
                table.add(routes.get(i), i);
            }
            for (int i = 0; i < 20; i++) {
                String method = oneOf("GET", "POST");
                String host = oneOf("example", "a.example", "b.example", "b.a.example", "other");
                Request request = RequestBuilder.of(method, path("a", "b", "A", "c") + "/")
                        .header("Host", host)
                        .whole();
                CanonicalPath path = CanonicalPath.of(request.target());
                Integer first = IntStream.range(0, routes.size())
                        .filter(at -> routes.get(at).takes(method, host, path))
                        .boxed()
                        .findFirst()
                        .orElse(null);

                assertThat(table.find(request, method, path, (otherCase, exact) -> false))
                        .isEqualTo(first);
                assertThat(table.takes(method, host, path)).isEqualTo(first != null);
                matched += first == null ? 0 : 1;
            }
        }
        assertThat(matched).isBetween(2000, 5000);
    }

    private String path(String... segments) {
        return IntStream.range(0, random.nextInt(4))
                .mapToObj(i -> "/" + oneOf(segments))
                .collect(Collectors.joining());
    }

    private String oneOf(String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
