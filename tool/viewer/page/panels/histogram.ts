// A histogram of the durations of one zone name, on a logarithmic time axis.
import type { QueryResponse } from "../data/queries";
import { createElement } from "../dom";
import { clamp, formatDuration, formatPlural } from "../format";

const MIN_COLUMNS = 24;
const MAX_COLUMNS = 72;
const BUCKET_WIDTH = 1 / 64;

type Buckets = QueryResponse<"kind">["histogram"];

/** `selectedNs` is the duration of the selected zone. */
export function createHistogram(buckets: Buckets, selectedNs?: number): HTMLElement {
    const [logMin = 0, logMax = 0] = [buckets[0], buckets.at(-1)].map((item) =>
        Math.log(item?.ns || 1),
    );
    // A column narrower than two buckets would show false gaps.
    const columnCount = clamp(
        Math.round((logMax - logMin) / (2 * BUCKET_WIDTH)),
        MIN_COLUMNS,
        MAX_COLUMNS,
    );
    const span = Math.max(logMax - logMin, columnCount * BUCKET_WIDTH);
    const axisStart = (logMin + logMax - span) / 2;
    const getColumnIndex = (ns: number) =>
        clamp(
            Math.floor(((Math.log(Math.max(1, ns)) - axisStart) / span) * columnCount),
            0,
            columnCount - 1,
        );
    const formatEdge = (index: number) =>
        formatDuration(Math.exp(axisStart + (span * index) / columnCount));
    const counts = new Array<number>(columnCount).fill(0);
    for (const { ns, count } of buckets) {
        counts[getColumnIndex(ns)] = (counts[getColumnIndex(ns)] ?? 0) + count;
    }
    const maxCount = Math.max(...counts);
    // A square-root scale keeps rare slow calls visible.
    const createBar = (count: number, index: number) =>
        createElement(
            selectedNs !== undefined && getColumnIndex(selectedNs) === index ? "i.marked" : "i",
            {
                style: `--height:${count ? Math.max(4, Math.sqrt(count / maxCount) * 100) : 0}%`,
                title: `${formatEdge(index)} to ${formatEdge(index + 1)}: ${formatPlural(count, "call")}`,
            },
        );
    const ticks = [0, 1, 2, 3].map((third) =>
        createElement("span", formatEdge((third * columnCount) / 3)),
    );
    return createElement(
        "div.histogram",
        { role: "img", "aria-label": "Histogram of times" },
        createElement("div.bars", ...counts.map(createBar)),
        createElement("div.ticks", ...ticks),
    );
}

/** The fraction of calls that were shorter than `ns`. */
export function getFractionBelow(buckets: Buckets, ns: number): number {
    const sumCounts = (subset: Buckets) => subset.reduce((total, { count }) => total + count, 0);
    return (
        sumCounts(buckets.filter((bucket) => bucket.ns < ns * (1 - BUCKET_WIDTH / 2))) /
        sumCounts(buckets)
    );
}
