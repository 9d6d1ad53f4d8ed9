// Joins tiles into the rows that are drawn, with times counted from the capture's start.
import { type ZoneDetails, Flag, type Site, type Tile } from "./queries";
import type { TileSlice } from "./tiles";

export interface Zone {
    track: string;
    depth: number;
    start: number;
    end: number;
    self: number;
    flags: number;
    site: Site;
    extra: ZoneDetails;
}

/** Zones that are too narrow to draw separately. `flags` and `site` are those of the longest. */
export interface Bar {
    start: number;
    end: number;
    count: number;
    longest: number;
    flags: number;
    site: Site;
}

/** One row of a track. `zones` are sorted by start time and do not overlap. */
export interface DepthRow {
    depth: number;
    zones: Zone[];
    bars: Bar[];
    /** Faster than `bars`, as it reuses one object for every bar in the range; `visit` must not
     * retain it. */
    visitBars(start: number, end: number, visit: (bar: Bar) => void): void;
}

export interface Point {
    time: number;
    min: number;
    max: number;
    last: number;
}

export interface ViewModel {
    depthRows: Map<string, DepthRow[]>;
    points: Map<string, Point[]>;
}

const NO_SITE: Site = { name: "", file: "", line: 0, color: 0, wait: 0 };
const NO_DETAILS: ZoneDetails = {};
const reusedBar: Bar = { start: 0, end: 0, count: 0, longest: 0, flags: 0, site: NO_SITE };

function getOrCreateList<T>(map: Map<string, T[]>, key: string): T[] {
    const list = map.get(key) ?? [];
    map.set(key, list);
    return list;
}

/** A row of a tile, clipped to its slice. `clipStart` is -Infinity for the first slice. */
interface RowSlice {
    tile: Tile;
    row: Tile["rows"][number];
    clipStart: number;
    clipEnd: number;
}

/** Unpacked on first access, since most rows are scrolled out of view. */
class TileDepthRow implements DepthRow {
    private unpackedBars: Bar[] | undefined;

    constructor(
        readonly depth: number,
        private unpackedZones?: Zone[],
        readonly rowSlices: RowSlice[] = [],
    ) {}

    get zones(): Zone[] {
        return (this.unpackedZones ??= this.rowSlices.reduce(addZones, []));
    }

    get bars(): Bar[] {
        if (!this.unpackedBars) {
            const bars: Bar[] = (this.unpackedBars = []);
            this.visitBars(-Infinity, Infinity, (bar) => bars.push({ ...bar }));
        }
        return this.unpackedBars;
    }

    visitBars(start: number, end: number, visit: (bar: Bar) => void): void {
        for (const { tile, row, clipStart, clipEnd } of this.rowSlices) {
            for (const packed of row.bars) {
                reusedBar.start = Math.max(clipStart, tile.start + packed[0]);
                reusedBar.end = Math.min(clipEnd, tile.start + packed[0] + packed[1]);
                if (reusedBar.start > end || reusedBar.start >= clipEnd) {
                    break;
                }
                if (reusedBar.start <= reusedBar.end && reusedBar.end >= start) {
                    reusedBar.site = tile.sites[packed[2]] ?? NO_SITE;
                    reusedBar.count = packed[3];
                    reusedBar.longest = packed[4];
                    reusedBar.flags = packed[5] ?? 0;
                    visit(reusedBar);
                }
            }
        }
    }
}

function addZones(zones: Zone[], { tile, row, clipStart, clipEnd }: RowSlice): Zone[] {
    const { track, depth } = row;
    const previousStart = zones.at(-1)?.start ?? -Infinity;
    for (const packed of row.zones) {
        const start = tile.start + packed[0];
        const end = start + packed[1];
        const repeated = start < clipStart && start <= previousStart;
        if (start < clipEnd && end >= clipStart && !repeated) {
            const site = tile.sites[packed[2]] ?? NO_SITE;
            const extra = packed[5] ?? NO_DETAILS;
            zones.push({
                track,
                depth,
                start,
                end,
                self: packed[3],
                flags: packed[4],
                site,
                extra,
            });
        }
    }
    return zones;
}

function addPoints(model: ViewModel, { tile, end: clipEnd }: TileSlice): void {
    for (const plot of tile.plots) {
        const points = getOrCreateList(model.points, plot.track);
        for (const [offset, last, min = last, max = last] of plot.points) {
            const time = tile.start + offset;
            if (time < clipEnd && time > (points.at(-1)?.time ?? -Infinity)) {
                points.push({ time, min, max, last });
            }
        }
    }
}

/** GPU spans may overlap, so each goes in the first free row of its depth. */
function splitOverlappingSpans(depthRow: TileDepthRow): DepthRow[] {
    const depthRows: DepthRow[] = [new TileDepthRow(depthRow.depth, [], depthRow.rowSlices)];
    for (const zone of depthRow.zones) {
        const freeRow = depthRows.find(
            ({ zones }) => (zones.at(-1)?.end ?? -Infinity) <= zone.start,
        );
        if (freeRow) {
            freeRow.zones.push(zone);
        } else {
            depthRows.push(new TileDepthRow(depthRow.depth, [zone]));
        }
    }
    return depthRows;
}

export function buildViewModel(slices: TileSlice[]): ViewModel {
    const model: ViewModel = { depthRows: new Map(), points: new Map() };
    const tracks = new Map<string, TileDepthRow[]>();
    slices.forEach((slice, index) => {
        const { tile, end: clipEnd } = slice;
        for (const row of tile.rows) {
            const depthRows = getOrCreateList(tracks, row.track);
            while (depthRows.length <= row.depth) {
                depthRows.push(new TileDepthRow(depthRows.length));
            }
            depthRows[row.depth]?.rowSlices.push({
                tile,
                row,
                clipStart: index > 0 ? slice.start : -Infinity,
                clipEnd,
            });
        }
        addPoints(model, slice);
    });
    for (const [track, depthRows] of tracks) {
        model.depthRows.set(
            track,
            track.startsWith("g") ? depthRows.flatMap(splitOverlappingSpans) : depthRows,
        );
    }
    return model;
}

/** The index of the first item that satisfies `predicate`, which all later items must satisfy
 * too. */
export function findPartitionPoint<T>(items: T[], predicate: (item: T) => boolean): number {
    let low = 0;
    let high = items.length;
    while (low < high) {
        const middle = (low + high) >> 1;
        if (predicate(items[middle] as T)) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

/** The item nearest to `time`, within `tolerance`. */
export function findNearestItem<T extends Zone | Bar>(items: T[], time: number, tolerance: number) {
    const index = findPartitionPoint(items, (item) => item.end >= time);
    const getDistance = (item: T) => Math.max(item.start - time, time - item.end, 0);
    return items
        .slice(Math.max(0, index - 1), index + 1)
        .filter((item) => getDistance(item) <= tolerance)
        .sort((a, b) => getDistance(a) - getDistance(b))[0];
}

export function getCategory(zone: Zone | Bar): number {
    return zone.flags >> Flag.CategoryShift;
}
