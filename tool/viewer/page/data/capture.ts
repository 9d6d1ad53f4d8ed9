// Polls the capture's description, and makes a live view follow the newest frames.
import { readUrlState } from "../url_state";
import { redraw, setCapture, setView, state, findTrack } from "../state";
import { evictQueries } from "./cache";
import type { Capture } from "./queries";
import { source } from "./source";
import { prefetchView } from "./tiles";

const RETRY_MS = 3000;
const LIVE_FRAMES = 12;
const LIVE_NS = 2e9;

let hasView = false;
/** The end time that a live view moves to once its tiles have loaded. */
let pendingViewEnd: number | undefined;

function getDefaultFrameTrack(): string {
    return state.capture.tracks.find((track) => track.frames)?.id ?? "";
}

/** Dropping the oldest frames moves the time origin by `shift` and renumbers the tracks. */
function shiftOrigin(shift: number): void {
    evictQueries();
    state.view = { start: state.view.start - shift, end: state.view.end - shift };
    state.range &&= { start: state.range.start - shift, end: state.range.end - shift };
    state.zone &&= { ...state.zone, start: state.zone.start - shift };
    state.messagesFrom = 0;
}

function applyCapture(capture: Capture): void {
    const previous = state.capture;
    setCapture(capture);
    if (previous.tracks.length > 0 && previous.origin !== capture.origin) {
        shiftOrigin(capture.origin - previous.origin);
    }
    if (previous.baselines !== capture.baselines) {
        evictQueries("comparison");
    }
    if (previous.tracks.length === 0 && capture.tracks.length > 0) {
        hasView = readUrlState();
    }
    const restarted = findTrack(state.frameTrack)?.process !== capture.tracks[0]?.process;
    // In a live capture, the main frame set changes when another window has more frames.
    const wasMain =
        previous.tracks.find(({ id }) => id === state.frameTrack)?.frames?.main === true;
    const mainSetChanged = wasMain && findTrack(state.frameTrack)?.frames?.main === false;
    if (
        !findTrack(state.frameTrack) ||
        (capture.live && (restarted || mainSetChanged) && state.following)
    ) {
        state.frameTrack = getDefaultFrameTrack();
    }
    if (!hasView && !capture.live) {
        setView(-capture.end * 0.01, capture.end * 1.01);
    }
    hasView ||= !capture.live;
    redraw();
}

/** The view advances only when its tiles have loaded, so its right edge is never blank. Until the
 * user zooms, it spans about LIVE_FRAMES frames. */
export function followLiveCapture(width: number): void {
    const { live, end: captureEnd } = state.capture;
    if (live && state.following && width > 0) {
        const median = findTrack(state.frameTrack)?.frames?.median;
        const defaultSpan = median ? 2 ** Math.round(Math.log2(median * LIVE_FRAMES)) : LIVE_NS;
        const span = state.zoomed ? state.view.end - state.view.start : defaultSpan;
        const makeRangeEndingAt = (end: number) => ({ start: end - span, end });
        pendingViewEnd = Math.min(pendingViewEnd ?? captureEnd, captureEnd);
        if (prefetchView(makeRangeEndingAt(pendingViewEnd), width)) {
            if (state.view.end !== pendingViewEnd) {
                state.view = makeRangeEndingAt(pendingViewEnd);
            }
            pendingViewEnd = pendingViewEnd < captureEnd ? captureEnd : undefined;
            prefetchView(makeRangeEndingAt(captureEnd), width);
        }
    } else {
        pendingViewEnd = undefined;
    }
}

/** With a server, the promise never resolves. */
export async function watchCapture(): Promise<void> {
    do {
        try {
            const capture = await source.sendQuery("capture", {
                unless: state.capture.version || undefined,
            });
            if (state.serverError) {
                state.serverError = "";
                evictQueries();
                redraw();
            }
            if (capture && "version" in capture && capture.version !== state.capture.version) {
                applyCapture(capture);
            }
        } catch (error) {
            state.serverError = (error as Error).message;
            redraw();
            await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        }
    } while (!source.embedded);
}
