package dev.semel.server.config;

import java.util.List;

/**
 * The settings as they were written, without secrets, for other gateways and operators to see.
 *
 * @param rows a name and a value each, up to about 64 KB
 * @param digest the same for gateways whose settings agree, apart from hidden values and their own addresses
 */
public record SettingsSummary(List<List<String>> rows, String digest) {}
