package dev.semel.core.recovery;

import dev.semel.core.ledger.GatewayInstance;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * The gateways that share a store, and how far each has come in the present round of recovery.
 *
 * @param opensAt by the store's clock; no gateway takes claims before then, so that unlisted ones have time to join
 */
record Roster(long opensAt, NavigableMap<Long, Member> members) {
    static final String NAME = "{gateways}members";

    /** Long enough for gateways that nobody knows of to reconnect to a store that has been down. */
    static final long LONGEST_GRACE_MILLIS = 2000;

    /** Where a gateway stands. The names are part of the stored format. */
    enum Stage {
        /** It has just started, and waits for a member's word that the store has lost nothing. */
        JOINING,
        /** It has yet to check the store in this round, and to publish its settlements. */
        ANNOUNCING,
        /** It has yet to write back what it remembers. */
        RESTORING,
        READY,
        /** It has stopped, and left what it remembered in the store for a member to adopt. */
        LEFT,
        /** Its process is known to be gone, so nobody waits for it. */
        STOPPED;

        /** Whether the gateway may be running, and may remember keys. */
        boolean isActive() {
            return this == ANNOUNCING || this == RESTORING || this == READY;
        }
    }

    /**
     * One gateway.
     *
     * @param term counts the times that it has put itself on the roster, so that an old copy of its entry can be told
     * @param process where a {@link ProcessCheck} can look for it
     * @param memory what it has left in the store
     */
    record Member(Stage stage, long term, String process, LeftMemory memory) {
        Member at(Stage other) {
            return new Member(other, term, process, memory);
        }
    }

    /**
     * The pages that a gateway has left, newest first.
     *
     * @param unconfirmedPages the store may lack the keys of this many, from the first on
     * @param canaryCount if its canaries still show this, the store has the keys of the other pages
     * @param totalEvictions the store must still show this too, since an eviction can spare the canaries
     */
    record LeftMemory(int pages, int unconfirmedPages, long canaryCount, long totalEvictions) {
        static final LeftMemory NONE = new LeftMemory(0, 0, 0, 0);
    }

    /** A damaged roster reads as a missing one, which the gateways then write anew. */
    static Roster of(List<List<String>> rows) {
        try {
            NavigableMap<Long, Member> members = new TreeMap<>();
            for (List<String> row : rows.subList(1, rows.size())) {
                members.put(
                        HexFormat.fromHexDigitsToLong(row.get(0)),
                        new Member(
                                Stage.valueOf(row.get(1)),
                                Long.parseLong(row.get(2)),
                                row.get(3),
                                new LeftMemory(
                                        Integer.parseInt(row.get(4)),
                                        Integer.parseInt(row.get(5)),
                                        Long.parseLong(row.get(6)),
                                        Long.parseLong(row.get(7)))));
            }
            return new Roster(Long.parseLong(rows.get(0).get(0)), members);
        } catch (IllegalArgumentException | IndexOutOfBoundsException missingOrDamaged) {
            return new Roster(0, new TreeMap<>());
        }
    }

    List<List<String>> toRows() {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of(Long.toString(opensAt)));
        members.forEach((id, member) -> rows.add(List.of(
                GatewayInstance.nameOf(id),
                member.stage.name(),
                Long.toString(member.term),
                member.process,
                Integer.toString(member.memory.pages),
                Integer.toString(member.memory.unconfirmedPages),
                Long.toString(member.memory.canaryCount),
                Long.toString(member.memory.totalEvictions))));
        return rows;
    }

    /** A gateway that is not listed counts as stopped. */
    Stage stageOf(long gateway) {
        Member member = members.get(gateway);
        return member == null ? Stage.STOPPED : member.stage;
    }

    List<Long> in(Predicate<Stage> stages) {
        return members.keySet().stream().filter(id -> stages.test(stageOf(id))).toList();
    }

    /** Whether every settlement that anyone remembers has been published, so that writing back can begin. */
    boolean isAnnounced() {
        return in(stage -> stage == Stage.ANNOUNCING || stage == Stage.LEFT).isEmpty();
    }

    boolean isInRound() {
        return !in(stage -> stage == Stage.ANNOUNCING || stage == Stage.RESTORING)
                .isEmpty();
    }

    /** Starts a round for all members, and for those of an earlier roster, which this one may have lost. */
    Roster withRound(long earliestEnd, Map<Long, Member> earlier) {
        NavigableMap<Long, Member> all = new TreeMap<>(members);
        earlier.forEach((id, member) -> {
            Member stored = members.get(id);
            if (stored == null || stored.term < member.term) {
                // Its pages have been lost too, and it may still be there to write them again.
                all.put(id, member.stage == Stage.LEFT ? member.at(Stage.ANNOUNCING) : member);
            }
        });
        all.replaceAll((id, member) ->
                member.stage == Stage.LEFT || member.stage == Stage.STOPPED ? member : member.at(Stage.ANNOUNCING));
        return new Roster(Math.max(earliestEnd, Math.min(opensAt, earliestEnd + LONGEST_GRACE_MILLIS)), all);
    }

    Roster with(long gateway, Member member) {
        NavigableMap<Long, Member> changed = new TreeMap<>(members);
        changed.put(gateway, member);
        return new Roster(opensAt, changed);
    }

    Roster with(List<Long> gateways, Stage stage) {
        NavigableMap<Long, Member> changed = new TreeMap<>(members);
        changed.replaceAll((id, member) -> gateways.contains(id) ? member.at(stage) : member);
        return new Roster(opensAt, changed);
    }

    Roster without(List<Long> gateways) {
        NavigableMap<Long, Member> changed = new TreeMap<>(members);
        gateways.forEach(changed::remove);
        return new Roster(opensAt, changed);
    }
}
