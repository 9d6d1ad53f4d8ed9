// Finds the selected zone in the view model, with its parent, children and neighbours.
import { type Result, watchQuery } from "../data/cache";
import { type QueryResponse, Flag } from "../data/queries";
import { findPartitionPoint, type DepthRow, type ViewModel, type Zone } from "../data/view_model";
import { type Range, state, findTrack } from "../state";
import { isSelected } from "./render_context";

/** A resumed zone begins within this time of its fiber's switch. */
const RESUME_NS = 1000;

export interface SelectedZone {
    zone: Zone;
    parent?: Zone;
    /** Absent unless the view model has every child. */
    children?: Zone[];
}

function getRowsAtDepth(model: ViewModel, track: string, depth: number): DepthRow[] {
    return (model.depthRows.get(track) ?? []).filter((depthRow) => depthRow.depth === depth);
}

function getZonesAtDepth(model: ViewModel, track: string, depth: number): Zone[] {
    const zones = getRowsAtDepth(model, track, depth).flatMap((depthRow) => depthRow.zones);
    return zones.sort((a, b) => a.start - b.start);
}

/** GPU spans overlap, so only those of one submit can nest. */
function containsZone(outer: Zone, inner: Zone): boolean {
    const sameSubmit = outer.extra.submit === inner.extra.submit;
    return sameSubmit && outer.start <= inner.start && outer.end >= inner.end;
}

function findChildren(model: ViewModel, zone: Zone): Zone[] {
    return getZonesAtDepth(model, zone.track, zone.depth + 1).filter((inner) =>
        containsZone(zone, inner),
    );
}

function hasAllChildren(model: ViewModel, covered: Range[], zone: Zone): boolean {
    const bars = getRowsAtDepth(model, zone.track, zone.depth + 1).flatMap(
        (depthRow) => depthRow.bars,
    );
    const isCovered = (time: number) =>
        covered.some(({ start, end }) => start <= time && time < end);
    const childrenNs = findChildren(model, zone).reduce(
        (sum, { start, end }) => sum + end - start,
        0,
    );
    return (
        childrenNs + zone.self === zone.end - zone.start ||
        (zone.track.startsWith("g") &&
            isCovered(zone.start) &&
            isCovered(zone.end) &&
            !bars.some(({ start, end }) => start < zone.end && end > zone.start))
    );
}

/** A longest call or a link's target has a name and a time, but no depth. */
function findByName(zones: Zone[], time: number): Zone | undefined {
    const matches = zones.filter(({ site }) => site.name === state.zoneKey?.name);
    return (
        matches.find(({ start }) => start === time) ??
        matches.filter(({ start, end }) => start <= time && time <= end).at(-1) ??
        matches.find(({ start }) => start > time && start < time + RESUME_NS)
    );
}

/** `covered` lists the time ranges in `model`. `previous` is retained unless `model` has more
 * detail. */
export function findSelected(
    model: ViewModel,
    covered: Range[],
    previous?: SelectedZone,
): SelectedZone | undefined {
    const requested = state.zone;
    if (!requested) {
        return undefined;
    }
    const zones = (model.depthRows.get(requested.track) ?? []).flatMap(
        (depthRow) => depthRow.zones,
    );
    const zone = requested.depth < 0 ? findByName(zones, requested.start) : zones.find(isSelected);
    const retained = previous && isSelected(previous.zone) ? previous : undefined;
    const isApproximate = zone && (zone.self < 0 || zone.flags & Flag.AtLeast);
    if (
        !zone ||
        (retained &&
            (isApproximate
                ? retained.zone.end >= zone.end
                : retained.children && retained.zone.end === zone.end))
    ) {
        return retained;
    }
    [requested.depth, requested.start] = [zone.depth, zone.start];
    return {
        zone,
        parent: getZonesAtDepth(model, zone.track, zone.depth - 1).find((outer) =>
            containsZone(outer, zone),
        ),
        children: hasAllChildren(model, covered, zone) ? findChildren(model, zone) : undefined,
    };
}

/** With no selection, any arrow key selects the first top-level zone from the middle of the view
 * on. */
export function findAdjacentZone(
    model: ViewModel,
    selected: SelectedZone | undefined,
    key: string,
) {
    if (!selected) {
        const tracks = state.capture.tracks.filter(({ kind }) => kind === "thread");
        const zones = tracks.flatMap(({ id }) => getZonesAtDepth(model, id, 0));
        return zones.find(({ end }) => end >= (state.view.start + state.view.end) / 2);
    }
    const { zone, parent } = selected;
    if (key === "ArrowUp" || key === "ArrowDown") {
        return key === "ArrowUp" ? parent : findChildren(model, zone)[0];
    }
    const zones = getZonesAtDepth(model, zone.track, zone.depth);
    const index = findPartitionPoint(zones, ({ start }) => start >= zone.start);
    return zones[index + (key === "ArrowLeft" ? -1 : 1)];
}

export function watchLinks({
    track,
    site,
    start,
    end,
    extra,
}: Zone): Result<QueryResponse<"links">> | undefined {
    const suspended = Number(extra.slice?.suspended ?? false);
    return state.capture.links && findTrack(track)?.kind === "thread"
        ? watchQuery("links", { track, name: site.name, start, end, suspended })
        : undefined;
}
