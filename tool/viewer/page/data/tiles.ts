// Selects the tiles that cover the view. While one loads, cached tiles of other levels replace it.
import { redraw, state, type Range } from "../state";
import { isIdle, peekCache, watchQuery } from "./cache";
import { TILE_BINS, type Tile } from "./queries";
import { source } from "./source";

/** A tile, and the time range that is drawn from it. */
export interface TileSlice extends Range {
    tile: Tile;
}

const REFINE_AFTER_MS = 250;

function getTileSpan(level: number): number {
    return TILE_BINS * 2 ** level;
}

function findCachedTile(level: number, index: number): Tile | undefined {
    return peekCache("tile", { level, index, refine: 1 }) ?? peekCache("tile", { level, index });
}

/** The level at which one tile holds the whole capture. */
function getTopLevel(): number {
    return Math.max(0, Math.ceil(Math.log2((state.capture.end + 1) / TILE_BINS)));
}

function makeSlice(tile: Tile, level: number, index: number): TileSlice {
    return { tile, start: index * getTileSpan(level), end: (index + 1) * getTileSpan(level) };
}

function findFinerSlices(level: number, index: number, depth: number): TileSlice[] {
    const tile = findCachedTile(level, index);
    if (tile || depth === 0 || level === 0) {
        return tile ? [makeSlice(tile, level, index)] : [];
    }
    return [0, 1].flatMap((half) => findFinerSlices(level - 1, index * 2 + half, depth - 1));
}

function findCoarserTile(level: number, index: number): Tile | undefined {
    let tile: Tile | undefined;
    for (let levelOffset = 1; !tile && level + levelOffset <= getTopLevel(); levelOffset++) {
        tile = findCachedTile(level + levelOffset, Math.floor(index / 2 ** levelOffset));
    }
    return tile;
}

/** An export omits tiles that add no detail or exceed its size limit, so this may return an
 * ancestor. */
function findAvailableTile(level: number, index: number): { level: number; index: number } {
    const isUnavailable = level < getTopLevel() && source.isUnavailable("tile", { level, index });
    return isUnavailable ? findAvailableTile(level + 1, Math.floor(index / 2)) : { level, index };
}

let lastView: Range = { start: 0, end: 0 };
let lastViewChangeMs = 0;
let refineTimer = 0;

function isViewStationary(): boolean {
    if (lastView !== state.view) {
        lastView = state.view;
        lastViewChangeMs = performance.now();
        clearTimeout(refineTimer);
        refineTimer = setTimeout(redraw, REFINE_AFTER_MS + 10);
    }
    return performance.now() - lastViewChangeMs > REFINE_AFTER_MS;
}

export interface Coverage {
    slices: TileSlice[];
    loading: boolean;
    /** An export holds less detail here than the view could show. */
    coarse: boolean;
    error?: string;
}

function getTileRange({ start, end }: Range, width: number) {
    const idealLevel = Math.round(Math.log2(((end - start) / width) * 1.2));
    const level = Math.min(getTopLevel(), Math.max(0, idealLevel));
    const first = Math.floor(Math.max(0, start) / getTileSpan(level));
    return {
        level,
        first,
        last: Math.floor(Math.min(state.capture.end, end) / getTileSpan(level)),
    };
}

/** Requests the tiles for `view`, and returns whether all of them have loaded. */
export function prefetchView(view: Range, width: number): boolean {
    const { level, first, last } = getTileRange(view, width);
    let loaded = true;
    for (let index = last; index >= first; index--) {
        const { value, error } = watchQuery("tile", { level, index }, 0);
        const requiredEnd = Math.min(view.end, (index + 1) * getTileSpan(level));
        loaded &&= error !== undefined || (value !== undefined && value.known >= requiredEnd);
    }
    return loaded;
}

export function getViewCoverage(width: number): Coverage {
    const { level, first, last } = getTileRange(state.view, width);
    const isStationary = isViewStationary();
    const coverage: Coverage = { slices: [], loading: false, coarse: false };
    for (let index = first; index <= last; index++) {
        const available = findAvailableTile(level, index);
        const result = watchQuery("tile", available, 0);
        const refined = peekCache("tile", { ...available, refine: 1 });
        if (result.value?.refinable && isStationary && (refined || isIdle())) {
            watchQuery("tile", { ...available, refine: 1 });
        }
        const bestTile = refined ?? result.value;
        const tile = bestTile ?? findCoarserTile(level, index);
        coverage.error ??= result.error;
        coverage.loading ||=
            !bestTile || bestTile.refinable || !(bestTile.final || state.capture.live);
        coverage.coarse ||= available.level > level && bestTile?.exact === false;
        coverage.slices.push(
            ...(tile ? [makeSlice(tile, level, index)] : findFinerSlices(level, index, 3)),
        );
    }
    return coverage;
}
