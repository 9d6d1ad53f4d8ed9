// The actions that the keyboard, the pointer and the panels trigger.
import { type Frame, FRAME_BINS, type ZoneKey, type ZoneLocation } from "./data/queries";
import type { Zone } from "./data/view_model";
import { source } from "./data/source";
import { createElement, setChildren } from "./dom";
import {
    type PanelName,
    type Range,
    redraw,
    setView,
    state,
    findTrack,
    getMaxViewSpan,
} from "./state";
import { applyTheme, getTheme } from "./theme";

export const toast = createElement("div.toast", { role: "status", hidden: true });
let toastTimer = 0;

export function showToast(text: string): void {
    setChildren(toast, text);
    toast.hidden = false;
    clearTimeout(toastTimer);
    toastTimer = setTimeout(() => (toast.hidden = true), 4000);
}

/** Shows the error in a toast if `request` rejects. */
export function reportFailure(request: Promise<unknown>): void {
    request.catch((error: unknown) => showToast((error as Error).message));
}

export function zoomAt(time: number, factor: number): void {
    const { start, end } = state.view;
    const clampedFactor = Math.min(factor, Math.max(1, getMaxViewSpan() / (end - start)));
    // While following, the right edge stays on the newest frame.
    const anchor = state.capture.live && state.following ? end : time;
    if ((end - start) * clampedFactor >= 20) {
        setView(anchor - (anchor - start) * clampedFactor, anchor + (end - anchor) * clampedFactor);
    }
}

export function panView(ns: number): void {
    state.following = false;
    setView(state.view.start + ns, state.view.end + ns);
}

/** `margin` is the fraction of the range that is added on each side. */
export function zoomToRange({ start, end }: Range, margin: number): void {
    const marginNs = Math.max(end - start, 100) * margin;
    state.following = false;
    setView(start - marginNs, end + marginNs);
}

export function zoomToCapture(): void {
    zoomToRange({ start: 0, end: state.capture.end }, 0.01);
}

/** Pans to the range if it is outside the view or `always` is set. The zoom is unchanged. */
export function revealRange({ start, end }: Range, always = false): void {
    if (always || end < state.view.start || start > state.view.end) {
        panView(start - (state.view.start + state.view.end) / 2);
    }
}

export function openPanel(panel: PanelName): void {
    state.panel = panel;
    redraw();
}

export function selectRange(range: Range): void {
    state.range = { start: Math.max(0, Math.round(range.start)), end: Math.round(range.end) };
    zoomToRange(range, 0.05);
    openPanel(state.panel === "flame" ? "flame" : "statistics");
}

export function clearSelection(): void {
    state.range = state.frame = state.zone = state.zoneKey = null;
    state.search = "";
    redraw();
}

export function selectFrame(track: string, number: number): void {
    state.frameTrack = track;
    state.frame = number;
    state.zone = state.range = null;
    state.following = false;
    openPanel(state.panel === "zone" ? "frame" : state.panel);
}

/** `durationNs` should include the frame's GPU work. */
export function goToFrame(number: number, start: number, durationNs: number): void {
    selectFrame(state.frameTrack, number);
    zoomToRange({ start, end: start + durationNs }, 0.2);
}

export function goToListedFrame([number, start, time, , , , , latency]: Frame): void {
    goToFrame(number, start, Math.max(time, latency));
}

export async function goToFrameNumber(number: number): Promise<void> {
    const track = state.frameTrack;
    const { frames } = await requireResponse(
        source.sendQuery("frames", {
            track,
            level: 0,
            index: Math.floor(Math.max(0, number) / FRAME_BINS),
        }),
    );
    const frame = frames.find(([item]) => item === number);
    if (frame) {
        goToListedFrame(frame);
    } else {
        showToast(`The capture has no frame ${number}.`);
    }
}

async function requireResponse<T extends object>(request: Promise<T | null>) {
    const response = await request;
    if (response === null) {
        throw new Error("This export does not include that data. Open the capture with zoe view.");
    }
    return response as Exclude<T, { pending: number }>;
}

export async function goToSlowFrame(direction: 1 | -1): Promise<void> {
    if (!findTrack(state.frameTrack)) {
        showToast("This capture has no frames.");
        return;
    }
    const from =
        direction > 0 ? { after: state.frame ?? -1 } : { before: state.frame ?? 2 ** 53 - 1 };
    const [frame] = (
        await requireResponse(source.sendQuery("slow", { track: state.frameTrack, ...from }))
    ).frames;
    if (frame) {
        goToListedFrame(frame);
        openPanel("frame");
    } else {
        const order = direction > 0 ? "later" : "earlier";
        showToast(state.frame === null ? "No frame is slow." : `No ${order} frame is slow.`);
    }
}

export function selectZone({ track, depth, start, site }: Zone): void {
    state.zone = { track, depth, start };
    state.zoneKey = { kind: findTrack(track)?.kind === "gpu" ? "gpu" : "cpu", name: site.name };
    state.following = false;
    openPanel("zone");
}

export function selectZoneKey({ kind, name }: ZoneKey): void {
    state.zoneKey = { kind, name };
    state.zone = null;
    openPanel("zone");
}

export function goToZone({ kind, name }: ZoneKey, location: ZoneLocation): void {
    state.zoneKey = { kind, name };
    state.zone = { track: location.track, depth: location.depth, start: location.start };
    state.folded = new Set([...state.folded].filter((id) => id !== location.track));
    zoomToRange({ start: location.start, end: location.start + location.duration }, 1);
    openPanel("zone");
}

/** Selects the zone called `name` that was open on `track` at `time`. */
export function goToZoneAtTime(track: string, name: string, time: number): void {
    state.zoneKey = { kind: "cpu", name };
    state.zone = { track, depth: -1, start: time };
    state.folded = new Set([...state.folded].filter((id) => id !== track));
    revealRange({ start: time, end: time });
    openPanel("zone");
}

/** Each "find" query has a time limit, and returns the position from which to resume. */
export async function goToNextCall(direction: 1 | -1): Promise<void> {
    const { zoneKey: kind, zone } = state;
    if (kind && source.embedded && !zone) {
        goToZone(kind, (await requireResponse(source.sendQuery("kind", kind))).worst);
        return;
    }
    let from = zone?.start ?? Math.round(direction > 0 ? state.view.start : state.view.end);
    while (kind && kind === state.zoneKey) {
        const response = await requireResponse(
            source.sendQuery("find", { ...kind, from, direction }),
        );
        if (response.resume === undefined) {
            if (response.location) {
                goToZone(kind, response.location);
            } else {
                showToast(`There is no ${direction > 0 ? "later" : "earlier"} ${kind.name}.`);
            }
            return;
        }
        from = response.resume;
    }
}

export function toggleFollowing(): void {
    state.following = !state.following;
    if (state.following) {
        state.range = state.frame = state.zone = null;
    }
    redraw();
}

export function toggleTheme(): void {
    state.theme = getTheme() === "dark" ? "light" : "dark";
    applyTheme(state.theme);
    redraw();
}
