/** The made-up clients, backend and store with which a new process warms up. */
@NullMarked
package dev.semel.server.warmup;

import org.jspecify.annotations.NullMarked;
