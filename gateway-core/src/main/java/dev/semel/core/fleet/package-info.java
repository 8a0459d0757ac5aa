/** What the gateways on one store tell each other for the console. No decision depends on it. */
@NullMarked
package dev.semel.core.fleet;

import org.jspecify.annotations.NullMarked;
