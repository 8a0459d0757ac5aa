package dev.semel.server.copy;

import dev.semel.server.storage.StoreExport;

/** An entry of either store, with the hash of its name and value. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record HashedEntry(String name, byte[] value, long ttlMillis, long hash) {
    static HashedEntry of(StoreExport.Entry entry) {
        return new HashedEntry(
                entry.name(), entry.value(), entry.ttlMillis(), EntryHash.of(entry.name(), entry.value()));
    }
}
