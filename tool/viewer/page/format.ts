// Formats numbers, durations and sizes as text.

type Unit = readonly [name: string, size: number];

const TIME_UNITS: Unit[] = [
    ["ns", 1],
    ["µs", 1e3],
    ["ms", 1e6],
    ["s", 1e9],
    ["min", 60e9],
    ["h", 3600e9],
];
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"].map((name, i): Unit => [name, 1024 ** i]);

/** As printf's "%.*f", which rounds a tie to even; toFixed alone rounds it away from zero. */
function formatFixed(value: number, decimals: number): string {
    const isTie = Math.abs(value * 2 ** (decimals + 1)) % 2 === 1;
    const scale = 10 ** decimals;
    return (isTie ? (2 * Math.round((value * scale) / 2)) / scale : value).toFixed(decimals);
}

/** As printf's "%.3g", for a magnitude of at least 1e6. */
function formatExponential(value: number): string {
    const step = 10 ** (Math.floor(Math.log10(Math.abs(value))) - 2);
    const rounded = Number(formatFixed(value / step, 0)) * step;
    return rounded
        .toExponential(2)
        .replace(/\.?0+e/, "e")
        .replace(/\+(\d)$/, "+0$1");
}

/** Matches tool/text/units.c. tests/tool/text/units_cases.tsv tests both. */
function formatScaled(value: number, units: Unit[]): string {
    const index = units.findIndex(([, size], i) => {
        const next = units[i + 1];
        return !next || Math.abs(value) < Math.min(next[1], 999.5 * size);
    });
    const [name, size] = units[index] ?? ["", 1];
    const scaled = value / size;
    const magnitude = Math.abs(scaled);
    const decimals = index === 0 || magnitude >= 99.95 ? 0 : magnitude >= 9.995 ? 1 : 2;
    return magnitude < 1e6
        ? `${formatFixed(magnitude > 0.5 ? scaled : 0, decimals)} ${name}`
        : `${formatExponential(scaled)} ${name}`;
}

export function formatDuration(ns: number): string {
    // Minutes and hours begin where seconds would need four digits.
    return formatScaled(ns, Math.abs(ns) < 999.5e9 ? TIME_UNITS.slice(0, 4) : TIME_UNITS);
}

export function formatSigned(value: number, formatMagnitude = formatDuration): string {
    return (value < 0 ? "−" : value > 0 ? "+" : "") + formatMagnitude(Math.abs(value));
}

/** A timestamp, with enough digits to distinguish times `step` ns apart: "1:02.500 250". */
export function formatTimestamp(ns: number, step = 1e3): string {
    const digits = clamp(9 - Math.floor(Math.log10(step)), 0, 9);
    const magnitudeNs = Math.round(Math.abs(ns));
    const seconds = Math.floor(magnitudeNs / 1e9);
    const fraction = String(magnitudeNs % 1e9)
        .padStart(9, "0")
        .slice(0, Math.ceil(digits / 3) * 3)
        .replace(/(\d{3})(?=\d)/g, "$1\u202f");
    const clock =
        seconds < 60
            ? String(seconds)
            : `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    return `${ns < 0 ? "−" : ""}${clock}${fraction && "."}${fraction}${seconds < 60 ? " s" : ""}`;
}

const NUMBER = new Intl.NumberFormat("en-US", { maximumFractionDigits: 3 });
const SMALL_NUMBER = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

export function formatCount(value: number): string {
    return (Math.abs(value) < 1 ? SMALL_NUMBER : NUMBER).format(value);
}

export function formatPlural(value: number, noun: string): string {
    return `${formatCount(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function formatPercent(ratio: number): string {
    return `${(ratio * 100).toFixed(1)}%`;
}

export function formatBytes(value: number): string {
    return formatScaled(value, BYTE_UNITS);
}

export function formatQuantity(value: number, unit: string): string {
    const rate = /^(?:bytes|B)(\/.*)?$/.exec(unit);
    if (rate) {
        return formatBytes(value) + (rate[1] ?? "");
    }
    return unit === "ns" ? formatDuration(value) : `${formatCount(value)} ${unit}`.trim();
}

/** Rounds to the decimals that distinguish `low` from `high`. */
export function formatValueRange(low: number, high: number, unit: string): string {
    const digits = clamp(2 - Math.floor(Math.log10(high - low || Math.abs(high) || 1)), 0, 20);
    const [from = "", to = ""] = [low, high].map((end) =>
        formatQuantity(Number(end.toFixed(digits)), unit),
    );
    const sharesUnit = unit && from.endsWith(` ${unit}`) && to.endsWith(` ${unit}`);
    return from === to ? to : `${sharesUnit ? from.slice(0, -unit.length - 1) : from} to ${to}`;
}

export function clamp(value: number, low: number, high: number): number {
    return Math.max(low, Math.min(high, value));
}

export function containsIgnoringCase(text: string, substring: string): boolean {
    return text.toLowerCase().includes(substring.toLowerCase());
}

export function formatSourceLine({ file, line }: { file?: string; line?: number }): string {
    return file ? `${file}:${line ?? 0}` : "";
}

export function formatShortSourceLine(site: { file?: string; line?: number }): string {
    return formatSourceLine(site).replace(/.*\//, "");
}
