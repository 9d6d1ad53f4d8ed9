// The vertical layout of the tracks.
import type { Track } from "../data/queries";
import type { DepthRow, ViewModel } from "../data/view_model";
import { containsIgnoringCase } from "../format";
import { state } from "../state";

export const RULER_HEIGHT = 26;
export const DEPTH_ROW_HEIGHT = 19;
export const TRACK_PADDING = 4;
const PLOT_HEIGHT = 46;
const LINE_HEIGHT = DEPTH_ROW_HEIGHT + 2 * TRACK_PADDING;

/** The horizontal area of a track or, if `track` is absent, of a process heading. */
export interface Band {
    id: string;
    track?: Track;
    process: number;
    pinned: boolean;
    folded: boolean;
    /** Relative to the first pinned band if `pinned`, and otherwise to the first unpinned band. */
    top: number;
    height: number;
    depthRows: DepthRow[];
}

export interface Layout {
    bands: Band[];
    pinnedHeight: number;
}

// A track retains its maximum row count, so that its height is stable as the view moves.
const maxRowCounts = new Map<string, number>();

function createBand(track: Track, model: ViewModel): Band {
    const { id, process } = track;
    const folded = state.folded.has(id);
    const depthRows = model.depthRows.get(id) ?? [];
    const rowCount = Math.max(1, depthRows.length, maxRowCounts.get(id) ?? 0);
    maxRowCounts.set(id, rowCount);
    const expandedHeight =
        track.kind === "plot" ? PLOT_HEIGHT : rowCount * DEPTH_ROW_HEIGHT + 2 * TRACK_PADDING;
    const height = folded ? LINE_HEIGHT : expandedHeight;
    const pinned = state.pinned.has(id);
    return {
        id,
        track,
        process,
        pinned,
        folded,
        top: 0,
        height,
        depthRows: folded ? depthRows.slice(0, 1) : depthRows,
    };
}

function stackBands(bands: Band[]): number {
    let top = 0;
    for (const band of bands) {
        band.top = top;
        top += band.height;
    }
    return top;
}

export function layOutTracks(model: ViewModel): Layout {
    const { tracks, processes } = state.capture;
    const pinned = tracks.filter(({ id }) => state.pinned.has(id)).map((t) => createBand(t, model));
    const unpinned: Band[] = [];
    const hasMultipleProcesses = tracks.some((track) => track.process !== tracks[0]?.process);
    let process = -1;
    for (const track of tracks) {
        const name = `${track.name} ${track.detail} ${processes[track.process]?.name ?? ""}`;
        if (state.pinned.has(track.id) || !containsIgnoringCase(name, state.trackFilter)) {
            continue;
        }
        const id = `process${track.process}`;
        const folded = hasMultipleProcesses && state.folded.has(id);
        if (track.process !== process && hasMultipleProcesses) {
            process = track.process;
            unpinned.push({
                id,
                process,
                pinned: false,
                folded,
                top: 0,
                height: 26,
                depthRows: [],
            });
        }
        if (!folded) {
            unpinned.push(createBand(track, model));
        }
    }
    stackBands(unpinned);
    return { bands: [...pinned, ...unpinned], pinnedHeight: stackBands(pinned) };
}
