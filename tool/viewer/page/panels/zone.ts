// The selected zone, its children, and the statistics of all zones with its name.
import { reportFailure, goToFrameNumber, goToZoneAtTime, goToNextCall, goToZone } from "../actions";
import { revealRange, selectZone, zoomToRange } from "../actions";
import type { TreeNode } from "../data/analysis";
import { type Result, watchQuery } from "../data/cache";
import { type QueryResponse, Flag, type ZoneKey, type Link, type Profile } from "../data/queries";
import type { Zone } from "../data/view_model";
import {
    createButton,
    type Child,
    createElement,
    createPropertyList,
    setChildren,
    createSwatch,
} from "../dom";
import {
    formatBytes,
    formatCount,
    formatDuration,
    formatTimestamp,
    formatPercent,
    formatPlural,
    formatSourceLine,
} from "../format";
import { createChangeDetector, state, findTrack } from "../state";
import { getTheme } from "../theme";
import { getSiteColor } from "../timeline/draw_tracks";
import { getZoneWarning, getSliceProperties } from "../timeline/hover";
import { watchLinks, type SelectedZone } from "../timeline/selection";
import type { Timeline } from "../timeline/timeline";
import { createHistogram, getFractionBelow } from "./histogram";
import { createZoneLink } from "./names";
import {
    createResultStatus,
    createColumn,
    createLink,
    createPlaceholder,
    type Panel,
} from "./panel";
import { createGauge, createTable } from "./table";

type ChildTotals = Pick<TreeNode, "name" | "count" | "total_ns">;

/** The children of a zone, from the call tree of its thread over its time. */
function findChildrenInTree({ tree }: Profile, zone: Zone): ChildTotals[] {
    const nodes = tree?.[0]?.nodes ?? [];
    const zoneIndex = nodes.findIndex(
        (item) => item.depth === zone.depth && item.name === zone.site.name,
    );
    const end = nodes.findIndex((item, index) => index > zoneIndex && item.depth <= zone.depth);
    const descendants = zoneIndex < 0 ? [] : nodes.slice(zoneIndex + 1, end < 0 ? undefined : end);
    return descendants.filter((item) => item.depth === zone.depth + 1);
}

function sumByName(zones: Zone[]): ChildTotals[] {
    const sums = new Map<string, ChildTotals>();
    for (const { site, start, end } of zones) {
        const sum = sums.get(site.name) ?? { name: site.name, count: 0, total_ns: 0 };
        sum.count++;
        sum.total_ns += end - start;
        sums.set(site.name, sum);
    }
    return [...sums.values()].sort((a, b) => b.total_ns - a.total_ns);
}

function createChildrenTable(children: ChildTotals[], zone: Zone, { kind }: ZoneKey): HTMLElement {
    const time = zone.end - zone.start;
    return createTable<ChildTotals>(
        [
            { title: "", cell: ({ name }) => createZoneLink({ kind, name }) },
            { title: "Calls", cell: (item) => formatCount(item.count) },
            {
                title: "Total",
                cell: ({ total_ns }) => createGauge(formatDuration(total_ns), total_ns / time),
            },
        ],
        children,
    );
}

const LINK_NAMES = {
    queued: "Queued",
    queued_by: "Queued by",
    waited_for: "Waited for",
    held_by: "Held by",
    resumes: "Resumes",
};

function createLinkProperty({ kind, here, track, time, name }: Link): [string, Child] {
    const followLink = () =>
        name ? goToZoneAtTime(track, name, time) : revealRange({ start: time, end: time });
    const delay = `, ${formatDuration(Math.abs(time - here))} ${time < here ? "earlier" : "later"}`;
    const trackText = ` on ${findTrack(track)?.name ?? "another thread"}`;
    const waited = kind === "waited_for" || kind === "held_by";
    const target = createLink(name || "code outside every zone", followLink);
    return [LINK_NAMES[kind], createElement("span", target, trackText, !waited && delay)];
}

function createLinkProperties(result?: Result<QueryResponse<"links">>): [string, Child][] {
    if (result?.needsServer) {
        return [["Links", "Open the capture with zoe view."]];
    }
    return result?.value
        ? [["Fiber", result.value.fiber], ...result.value.links.map(createLinkProperty)]
        : [];
}

function createZoneColumn(
    { zone, parent }: SelectedZone,
    texts: string[],
    links: [string, Child][],
): HTMLElement {
    const { frame, submit, error } = zone.extra;
    const start = formatTimestamp(zone.start, 1) + (error ? ` ± ${formatDuration(error)}` : "");
    const goToSpanFrame = () => reportFailure(goToFrameNumber(frame ?? 0));
    const name = createElement("span", { title: zone.site.name }, zone.site.name);
    return createColumn(
        createElement(
            "span.line",
            createElement(
                "span.named",
                createSwatch(getSiteColor(zone.site, zone.extra.color)),
                name,
            ),
            createButton("Zoom to it", () => zoomToRange(zone, 0.1), {
                title: "Zoom to the selection (F)",
            }),
        ),
        createPropertyList(
            ["Total", formatDuration(zone.end - zone.start)],
            ["Self", zone.self >= 0 && formatDuration(zone.self)],
            ...getSliceProperties(zone),
            ...links,
            ["Start", start],
            ["Track", findTrack(zone.track)?.name],
            ["Parent", parent && createLink(parent.site.name, () => selectZone(parent))],
            ["Frame", frame !== undefined && createLink(String(frame), goToSpanFrame)],
            ["After submit", submit !== undefined && formatDuration(zone.start - submit)],
            ["Source", formatSourceLine(zone.site)],
            ["Text", texts.join("\n")],
        ),
        getZoneWarning(zone) && createElement("p.warning", getZoneWarning(zone)),
    );
}

/** The running time of all slices of the call, or undefined if the call does not end in this
 * zone. */
function getCallTime({ start, end, flags, extra: { slice } }: Zone): number | undefined {
    const isIncomplete = slice?.suspended === true || flags & (Flag.Unfinished | Flag.AtLeast);
    return isIncomplete ? undefined : end - start + (slice?.earlier ?? 0);
}

function describeRank(zone: Zone, { zone: totals, histogram }: QueryResponse<"kind">): string {
    const time = getCallTime(zone);
    if (time === undefined) {
        return "";
    }
    if (time >= totals.max_ns) {
        return totals.count > 1 ? "the longest" : "the only one";
    }
    return histogram.length > 0
        ? `longer than ${formatPercent(getFractionBelow(histogram, time))}`
        : "";
}

function createTotalsColumn({ zone: totals }: QueryResponse<"kind">): HTMLElement {
    const allocated = `${formatBytes(totals.allocated_bytes)} in ${formatPlural(totals.allocations, "block")}`;
    return createColumn(
        createZoneLink(totals),
        createPropertyList(
            ["Calls", formatCount(totals.count)],
            ["Total", formatDuration(totals.total_ns)],
            ["Self", formatDuration(totals.self_ns)],
            ["Mean", formatDuration(totals.mean_ns)],
            ["Allocated", totals.allocations > 0 && allocated],
            ["Source", formatSourceLine(totals)],
        ),
    );
}

function createDistributionColumn(
    kind: ZoneKey,
    result: Result<QueryResponse<"kind">>,
    zone?: Zone,
): HTMLElement {
    if (!result.value) {
        return createElement("div.column.wide", createResultStatus(result));
    }
    const { zone: totals, histogram: buckets, worst } = result.value;
    const metrics = Object.entries({
        shortest: totals.min_ns,
        median: totals.p50_ns,
        p99: totals.p99_ns,
        longest: totals.max_ns,
    }).map(
        ([name, ns]) =>
            ns !== null &&
            createElement("span", `${name} `, createElement("b", formatDuration(ns))),
    );
    const rank = zone && describeRank(zone, result.value);
    return createElement(
        "div.column.wide",
        createElement(
            "h2.line",
            createElement(
                "span.grow",
                formatPlural(totals.count, "call"),
                rank && `; this one is ${rank}`,
            ),
            createButton("Previous", () => reportFailure(goToNextCall(-1)), {
                title: "Previous call ([)",
            }),
            createButton("Next", () => reportFailure(goToNextCall(1)), { title: "Next call (])" }),
            createButton("Worst", () => goToZone(kind, worst), { title: "Go to the longest call" }),
        ),
        buckets.length > 0 && createHistogram(buckets, zone && getCallTime(zone)),
        createElement("p.line.hint", ...metrics),
    );
}

export class ZonePanel implements Panel {
    readonly title = "Zone";
    readonly element = createElement("div.columns");
    private readonly hasChanged = createChangeDetector();

    constructor(private readonly timeline: Timeline) {}

    paint(): void {
        const { zoneKey: kind } = state;
        if (!kind) {
            if (this.hasChanged(null)) {
                const instructions = [
                    "Click one in the timeline, or press ",
                    createElement("kbd", "/"),
                    " to search.",
                ];
                setChildren(
                    this.element,
                    createPlaceholder("No zone is selected", ...instructions),
                );
            }
            return;
        }
        const totalsResult = watchQuery("kind", kind, 5000);
        const selected = this.timeline.selected;
        if (!selected) {
            if (this.hasChanged(totalsResult, getTheme())) {
                setChildren(
                    this.element,
                    totalsResult.value && createTotalsColumn(totalsResult.value),
                    createDistributionColumn(kind, totalsResult),
                );
            }
            return;
        }
        const { zone, children } = selected;
        const links = watchLinks(zone);
        const { track, depth, start, end } = zone;
        const onCpu = kind.kind === "cpu";
        const texts = onCpu
            ? watchQuery("texts", { track, depth, start, end }, 1e9).value
            : undefined;
        const subtreeResult = children
            ? undefined
            : watchQuery("selection", { track, from: start, until: end });
        if (this.hasChanged(selected, totalsResult, texts, subtreeResult, links, getTheme())) {
            const childTotals = children
                ? sumByName(children)
                : subtreeResult?.value && findChildrenInTree(subtreeResult.value, zone);
            const list: Child = childTotals
                ? childTotals.length > 0 && createChildrenTable(childTotals, zone, kind)
                : subtreeResult && createResultStatus(subtreeResult);
            const zoneTexts = texts?.texts.length ? texts.texts : [zone.extra.text ?? ""];
            const displayedTexts = texts?.more && zoneTexts[0] ? [...zoneTexts, "…"] : zoneTexts;
            setChildren(
                this.element,
                createZoneColumn(selected, displayedTexts, createLinkProperties(links)),
                list && createColumn("Children", list),
                createDistributionColumn(kind, totalsResult, zone),
            );
        }
    }
}
