package dev.semel.core.claim;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.semel.core.async.Failures;
import dev.semel.core.async.Futures;
import dev.semel.core.former.FormerRules;
import dev.semel.core.former.RuleSet;
import dev.semel.core.former.UnsafeRulesException;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.Refusal;
import dev.semel.core.key.FormerIdentity;
import dev.semel.core.key.RequestIdentifier;
import dev.semel.core.key.RequestIdentity;
import dev.semel.core.ledger.Ledger;
import dev.semel.core.store.StoreException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Looks for a request's record under the other rules that may have named it. */
public final class FormerLookup {
    private static final CompletableFuture<Boolean> NO_RIVAL = completedFuture(true);

    /** What other rules find. The look-up is null if that is nothing. */
    record Found(KeyLookup.Result result, @Nullable KeyLookup lookup) {
        static final Found NOTHING = new Found(KeyLookup.Free.FIRST, null);
    }

    private FormerLookup() {}

    /**
     * Keeps guarding requests that have a key only under other rules: those whose record is still there, and all of them
     * while a gateway may be claiming keys under those rules.
     */
    public static RequestIdentifier.Keyless keyless(Ledger ledger) {
        return (route, request) -> {
            FormerRules.View view = ledger.formerRules().view();
            if (!view.hasOthersThan(route.rulesId())) {
                return completedFuture(null);
            }
            return route.former()
                    .ofKeyless(request, view, ledger.nowMillis())
                    .thenCompose(identities -> guardKeyless(ledger, route, identities))
                    .exceptionallyCompose(failure ->
                            route.policy().passWhenStoreDown() && Failures.cause(failure) instanceof StoreException
                                    ? completedFuture(null)
                                    : failedFuture(failure));
        };
    }

    static boolean mayFind(Ledger ledger, RequestIdentity identity) {
        return ledger.isLive()
                && ledger.formerRules()
                        .view()
                        .hasOthersThan(identity.identifier().rulesId());
    }

    static CompletableFuture<Found> find(Ledger ledger, RequestIdentity identity) {
        return identity.identifier()
                .former()
                .ofKeyed(identity, ledger.formerRules().view(), ledger.nowMillis())
                .thenCompose(identities -> findAll(ledger, identities));
    }

    /** To be called once the claim is in the store. */
    static CompletableFuture<Boolean> hasNoRival(Ledger ledger, RequestIdentity identity) {
        FormerRules known = ledger.formerRules();
        RuleSet rules = identity.identifier().former().rules();
        if (!ledger.isLive() || known.isCurrent(rules, ledger.loop().nanoTime(), ledger.claimPass())) {
            return findsNothing(ledger, identity);
        }
        return ledger.loop()
                .resumeAfter(known.confirm(rules))
                .exceptionallyCompose(failure -> failedFuture(
                        Failures.cause(failure) instanceof UnsafeRulesException
                                ? new Refusal(Outcome.STORE_UNAVAILABLE)
                                : failure))
                .thenCompose(confirmed -> findsNothing(ledger, identity));
    }

    private static CompletableFuture<Boolean> findsNothing(Ledger ledger, RequestIdentity identity) {
        return mayFind(ledger, identity) ? find(ledger, identity).thenApply(found -> found.lookup == null) : NO_RIVAL;
    }

    private static CompletableFuture<Found> findAll(Ledger ledger, List<FormerIdentity> identities) {
        return Futures.all(identities.stream()
                        .map(former -> findOne(ledger, former))
                        .toList())
                .thenApply(all -> {
                    List<KeyLookup.Result> results =
                            all.stream().map(Found::result).toList();
                    KeyLookup.Result decided = Ownership.decide(results);
                    return decided instanceof KeyLookup.Free ? Found.NOTHING : all.get(results.indexOf(decided));
                });
    }

    private static CompletableFuture<Found> findOne(Ledger ledger, FormerIdentity former) {
        KeyLookup lookup = new KeyLookup(ledger, former);
        return (former.caller() == FormerIdentity.Certainty.UNKNOWN ? lookup.findAnyCallers() : lookup.findNamed())
                .thenApply(result -> {
                    if (result instanceof KeyLookup.Free) {
                        return Found.NOTHING;
                    }
                    return new Found(
                            result instanceof KeyLookup.Own own
                                            && !former.identity().provesCaller()
                                    ? new KeyLookup.OtherCaller(own.record())
                                    : result,
                            lookup);
                });
    }

    private static CompletableFuture<@Nullable RequestIdentity> guardKeyless(
            Ledger ledger, RequestIdentifier route, List<FormerIdentity> identities) {
        return findAll(ledger, identities).thenCompose(found -> {
            if (found.result instanceof KeyLookup.OtherCaller) {
                throw new Refusal(Outcome.CREDENTIALS_CHANGED);
            }
            if (found.lookup != null) {
                RequestIdentity identity = found.lookup.identity;
                return route.checkCaller(identity).thenApply(accepted -> identity);
            }
            FormerIdentity inUse = identities.stream()
                    .filter(FormerIdentity::inUse)
                    .findFirst()
                    .orElse(null);
            if (inUse != null && inUse.caller() != FormerIdentity.Certainty.EXACT) {
                throw new Refusal(
                        Outcome.STORE_UNAVAILABLE,
                        "The gateways are changing their settings, so this attempt was not sent. Retry later with the same key.");
            }
            return completedFuture(inUse == null ? null : inUse.identity());
        });
    }
}
