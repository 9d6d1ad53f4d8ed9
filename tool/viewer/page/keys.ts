// Keyboard shortcuts. help.ts lists them for the user.
import * as actions from "./actions";
import { help, showHelp } from "./help";
import { addRedrawCallback, PANELS, redraw, state, findTrack } from "./state";
import type { Timeline } from "./timeline/timeline";

/** Rates for held keys, in fractions of the view's span per second. */
const MOVES: Record<string, { zoom?: number; pan?: number }> = {
    KeyW: { zoom: -4 },
    KeyS: { zoom: 4 },
    KeyA: { pan: -1.2 },
    KeyD: { pan: 1.2 },
};
/** The hold time that one key press counts as. */
const TAP_SECONDS = 0.06;

function stepFrame(step: number): void {
    const frameSet = findTrack(state.frameTrack)?.frames;
    if (frameSet) {
        const number =
            state.frame === null ? (step > 0 ? frameSet.first : frameSet.last) : state.frame + step;
        actions.reportFailure(actions.goToFrameNumber(number));
    }
}

function getGlobalCommands(
    timeline: Timeline,
    search: HTMLInputElement,
): Record<string, () => void> {
    const { reportFailure } = actions;
    return {
        n: () => reportFailure(actions.goToSlowFrame(1)),
        p: () => reportFailure(actions.goToSlowFrame(-1)),
        ".": () => stepFrame(1),
        ",": () => stepFrame(-1),
        "]": () => reportFailure(actions.goToNextCall(1)),
        "[": () => reportFailure(actions.goToNextCall(-1)),
        "/": () => {
            search.focus();
            search.select();
        },
        "?": showHelp,
        f: () => timeline.zoomToSelection(),
        t: actions.toggleTheme,
        home: actions.zoomToCapture,
        escape: actions.clearSelection,
        ...Object.fromEntries(PANELS.map((name, i) => [i + 1, () => actions.openPanel(name)])),
    };
}

/** These keys apply only while no button or panel has the focus. */
function getTimelineCommands(timeline: Timeline): Record<string, () => void> {
    const arrows = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"];
    return {
        " ": actions.toggleFollowing,
        pageup: () => timeline.scrollBy(-200),
        pagedown: () => timeline.scrollBy(200),
        ...Object.fromEntries(
            arrows.map((key) => [key.toLowerCase(), () => timeline.stepSelection(key)]),
        ),
    };
}

export function addKeyListeners(timeline: Timeline, search: HTMLInputElement): void {
    const globalCommands = getGlobalCommands(timeline, search);
    const focusedCommands = getTimelineCommands(timeline);
    const heldKeys = new Set<string>();
    let lastMoveMs = 0;

    function moveView(code: string, seconds: number): void {
        const { zoom, pan } = MOVES[code] ?? {};
        if (zoom) {
            actions.zoomAt(timeline.getZoomAnchor(), Math.exp(zoom * seconds));
        } else if (pan) {
            actions.panView(pan * seconds * (state.view.end - state.view.start));
        }
        lastMoveMs = performance.now();
        redraw();
    }

    addRedrawCallback(() => {
        const seconds = Math.min(0.1, (performance.now() - lastMoveMs) / 1000);
        heldKeys.forEach((code) => moveView(code, seconds));
    });
    addEventListener("keyup", (event) => heldKeys.delete(event.code));
    addEventListener("blur", () => heldKeys.clear());
    addEventListener("keydown", (event) => {
        const { target, code } = event;
        const modified = (event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph");
        if (modified || event.metaKey || event.defaultPrevented || help.open) {
            return;
        }
        if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) {
            if (event.key === "Escape") {
                state.search = target === search ? "" : state.search;
                timeline.focus();
            }
            return;
        }
        const isTimelineFocused = target === document.body || target instanceof HTMLCanvasElement;
        const key = event.key.toLowerCase();
        const command =
            globalCommands[key] ?? (isTimelineFocused ? focusedCommands[key] : undefined);
        if (command) {
            event.preventDefault();
            command();
        } else if (code in MOVES && !heldKeys.has(code)) {
            heldKeys.add(code);
            moveView(code, TAP_SECONDS);
        }
    });
}
