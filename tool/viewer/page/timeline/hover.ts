// Hit testing, and the content of the timeline's tooltips.
import { Flag, type Track } from "../data/queries";
import {
    type Bar,
    findPartitionPoint,
    findNearestItem,
    type Point,
    getCategory,
    type Zone,
} from "../data/view_model";
import { type Child, createElement, createPropertyList } from "../dom";
import {
    formatCount,
    formatDuration,
    formatTimestamp,
    formatPlural,
    formatQuantity,
    formatShortSourceLine,
} from "../format";
import { state } from "../state";
import { VERDICTS } from "../theme";
import { hoveredThumbnail } from "../thumbnail";
import { DEPTH_ROW_HEIGHT, TRACK_PADDING } from "./layout";
import type { RenderContext } from "./render_context";

export interface Hit {
    track: Track;
    time: number;
    zone?: Zone;
    bar?: Bar;
    point?: Point;
}

export function findHit(renderContext: RenderContext, x: number, y: number): Hit | undefined {
    const band = renderContext.findBandAt(y);
    if (!band?.track) {
        return undefined;
    }
    const time = renderContext.xToTime(x);
    const tolerance = 3 / renderContext.scale;
    const depthRow =
        band.depthRows[
            Math.floor((y - renderContext.getBandTop(band) - TRACK_PADDING) / DEPTH_ROW_HEIGHT)
        ];
    const points = renderContext.model.points.get(band.id) ?? [];
    return {
        track: band.track,
        time,
        zone: depthRow && findNearestItem(depthRow.zones, time, tolerance),
        bar: depthRow && findNearestItem(depthRow.bars, time, tolerance),
        point: points[findPartitionPoint(points, (point) => point.time > time) - 1],
    };
}

/** The warning for a zone whose times are uncertain, or "". */
export function getZoneWarning({ flags }: Zone): string {
    if (flags & Flag.Unfinished) {
        return "Unfinished: the capture has no end event for it.";
    }
    if (flags & Flag.Uncertain) {
        return "Uncertain: the GPU clock was disjoint or re-anchored, or the span's submit is unknown.";
    }
    return flags & Flag.AtLeast ? "Zoom in for its exact end." : "";
}

/** The properties of a zone that a fiber switch interrupted. */
export function getSliceProperties({ extra: { slice } }: Zone): [string, Child][] {
    return [
        ["Ran earlier", slice?.suspended === false && formatDuration(slice.earlier)],
        ["Was suspended", slice?.suspended === false && formatDuration(slice.waited)],
        ["Ends", slice?.suspended && "suspended"],
    ];
}

function describeZone(track: Track, zone: Zone): Child[] {
    const time = formatDuration(zone.end - zone.start);
    if (track.kind === "messages") {
        return [
            createElement("b", zone.extra.text),
            createElement("p", formatTimestamp(zone.start)),
        ];
    }
    if (track.kind === "frames") {
        const verdict = VERDICTS[getCategory(zone)];
        return [
            createElement("b", `Frame ${zone.extra.frame ?? ""}`),
            createPropertyList(["Time", time], ["Verdict", verdict]),
            hoveredThumbnail.showFrame(track.id, zone.extra.frame ?? 0),
        ];
    }
    return [
        createElement("b", zone.site.name),
        createPropertyList(
            ["Total", time],
            ["Self", zone.self >= 0 && formatDuration(zone.self)],
            ...getSliceProperties(zone),
            ["Frame", String(zone.extra.frame ?? "")],
            ["Text", zone.extra.text],
            ["Source", formatShortSourceLine(zone.site)],
        ),
        zone.flags & Flag.Spike ? createElement("p", "Far longer than the zones around it.") : null,
        getZoneWarning(zone) && createElement("p.warning", getZoneWarning(zone)),
    ];
}

export function describeHit({ track, time, zone, bar, point }: Hit): Child[] | undefined {
    if (zone) {
        return describeZone(track, zone);
    }
    if (bar) {
        const noun = { frames: "frame", messages: "message", gpu: "span" }[track.kind as string];
        const longest = `${bar.site.name} ${formatDuration(bar.longest)}`;
        return [
            createElement(
                "b",
                bar.count > 0 ? formatPlural(bar.count, noun ?? "zone") : "Many zones",
            ),
            bar.longest > 0 && createPropertyList(["Longest", longest]),
            createElement("p", "Click to zoom in."),
        ];
    }
    if (point) {
        const formatValue = (value: number) => formatQuantity(value, track.unit ?? "");
        const values =
            point.min < point.max
                ? `${formatValue(point.min)} to ${formatValue(point.max)}`
                : formatValue(point.last);
        return [
            createElement("b", track.name),
            createPropertyList(["Value", values], ["Since", formatTimestamp(point.time)]),
        ];
    }
    const gap = state.capture.gaps.find(
        ({ process, start, end }) => process === track.process && start <= time && time <= end,
    );
    return gap && [createElement("b", `${formatCount(gap.events)} events were lost here`)];
}
