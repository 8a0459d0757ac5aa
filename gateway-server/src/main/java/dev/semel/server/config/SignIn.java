package dev.semel.server.config;

import dev.semel.core.policy.Verification;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How operators sign in through a proxy or an identity provider.
 *
 * @param header the request header that has the token
 * @param jwt how the token is verified. Its first claim is the operator's name.
 * @param grants the first that matches gives the role
 */
public record SignIn(String header, Verification.Jwt jwt, List<Grant> grants) {

    /** A role for those whose claim has one of these values. With no claim, it is for everyone who has a valid token. */
    public record Grant(Operator.Role role, @Nullable String claim, List<String> values) {}
}
