// The state of the user interface. Call redraw() after changing it.
import type { Capture, ZoneKey, Track } from "./data/queries";
import { clamp } from "./format";
import type { Theme } from "./theme";

export interface Range {
    readonly start: number;
    readonly end: number;
}

export interface ZoneAddress {
    track: string;
    depth: number;
    start: number;
}

export const PANELS = ["frame", "zone", "statistics", "flame", "messages", "compare"] as const;
export type PanelName = (typeof PANELS)[number];

const NO_CAPTURE: Capture = {
    version: 0,
    title: "",
    origin: 0,
    end: 0,
    budget: 0,
    baseline: "",
    baselines: 0,
    samples: false,
    links: false,
    notices: [],
    processes: [],
    tracks: [],
    gaps: [],
};

export const state = {
    capture: NO_CAPTURE,
    /** Nanoseconds from the start of the capture. */
    view: { start: 0, end: 0 } as Range,
    range: null as Range | null,
    /** The frame track that the strip shows; `frame` is the selected frame number. */
    frameTrack: "",
    frame: null as number | null,
    zone: null as ZoneAddress | null,
    /** The zone name whose histogram is shown. */
    zoneKey: null as ZoneKey | null,
    search: "",
    trackFilter: "",
    messagesFrom: 0,
    folded: new Set<string>(),
    pinned: new Set<string>(),
    panel: "frame" as PanelName,
    /** The flame graph shows samples instead of zones. */
    showSamples: false,
    following: true,
    /** The user has set the view's span. */
    zoomed: false,
    /** The error from the last request for the capture, or "". */
    serverError: "",
    isSelectingProgram: false,
    theme: null as Theme | null,
};

let tracks = new Map<string, Track>();

export function setCapture(capture: Capture): void {
    state.capture = capture;
    tracks = new Map(capture.tracks.map((track) => [track.id, track]));
}

export function findTrack(id: string | undefined): Track | undefined {
    return tracks.get(id ?? "");
}

const MIN_SPAN_NS = 20;

export function getMaxViewSpan(): number {
    return Math.max(state.capture.end * 1.5, state.capture.live ? 1e10 : 1000);
}

export function setView(start: number, end: number): void {
    state.zoomed = true;
    const span = clamp(end - start, MIN_SPAN_NS, getMaxViewSpan());
    const middle = clamp((start + end) / 2, -span * 0.5, state.capture.end + span * 0.25);
    state.view = { start: middle - span / 2, end: middle + span / 2 };
    redraw();
}

const redrawCallbacks: (() => void)[] = [];
let scheduled = false;

export function addRedrawCallback(paint: () => void): void {
    redrawCallbacks.push(paint);
}

export function redraw(): void {
    if (!scheduled) {
        scheduled = true;
        requestAnimationFrame(() => {
            scheduled = false;
            const start = performance.now();
            redrawCallbacks.forEach((paint) => paint());
            // The measure appears in the browser's profiler, and the benchmark reads it.
            performance.measure("redraw", { start });
            performance.clearMeasures("redraw");
        });
    }
}

/** Returns a function that reports whether its arguments differ from those of its previous call. */
export function createChangeDetector(): (...inputs: unknown[]) => boolean {
    let previous: unknown[] | undefined;
    return (...inputs) => {
        const same =
            previous?.length === inputs.length && inputs.every((x, i) => x === previous?.[i]);
        previous = inputs;
        return !same;
    };
}
