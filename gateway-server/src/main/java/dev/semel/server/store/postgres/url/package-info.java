/** What the URL of a PostgreSQL server says: its hosts, login, parameters and certificates. */
@NullMarked
package dev.semel.server.store.postgres.url;

import org.jspecify.annotations.NullMarked;
