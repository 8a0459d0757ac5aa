/** The duplicates that were stopped, by route and day, added up over all gateways. */
@NullMarked
package dev.semel.core.savings;

import org.jspecify.annotations.NullMarked;
