/** Sizes the JVM's heap by the load. */
@NullMarked
package dev.semel.server.heap;

import org.jspecify.annotations.NullMarked;
