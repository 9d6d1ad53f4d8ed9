// The interface of a panel, and the elements that several panels use.
import { type Result, watchQuery } from "../data/cache";
import type { Profile, Selection } from "../data/queries";
import { source } from "../data/source";
import { createButton, type Child, createElement } from "../dom";
import { formatDuration, formatTimestamp } from "../format";
import { redraw, state } from "../state";

export interface Panel {
    readonly title: string;
    readonly element: HTMLElement;
    /** Shown beside the tabs. */
    readonly tools?: HTMLElement;
    /** Called on each redraw while the panel is visible; it should do nothing unless its inputs
     * changed. */
    paint(): void;
}

export function createPlaceholder(headline: string, ...rest: Child[]): HTMLElement {
    return createElement(
        "div.placeholder",
        createElement("b", headline),
        createElement("p", ...rest),
    );
}

/** The placeholder for a result with no value: an error, a hint or a progress bar. */
export function createResultStatus({ error, needsServer, progress }: Result<unknown>): HTMLElement {
    if (error !== undefined) {
        return createElement("div.placeholder", { role: "alert" }, createElement("p", error));
    }
    if (needsServer) {
        const command = createElement("code", `zoe view ${state.capture.title}`);
        return createPlaceholder(
            "This export does not include this data",
            "Open the capture with ",
            command,
        );
    }
    const bar = createElement("progress", {
        value: progress || undefined,
        "aria-label": "Progress",
    });
    return createElement(
        "div.placeholder.delayed",
        { "aria-busy": "true" },
        createElement("p", "Reading the capture…"),
        bar,
    );
}

export function createColumn(title: Child, ...children: Child[]): HTMLElement {
    return createElement("div.column", createElement("h2", title), ...children);
}

/** A button that is styled as a link. */
export function createLink(text: string, click: () => void): HTMLElement {
    return createButton(text, click, { class: "link", title: text });
}

/** The selected range or frame, or null for the whole capture. */
export function getSelectedScope(): Selection | null {
    if (state.range) {
        return { from: state.range.start, until: state.range.end };
    }
    return state.frame === null ? null : { track: state.frameTrack, frame: state.frame };
}

/** The server truncates a profile with very many names; in that case it must do the filtering by
 * `text`. */
export function watchProfile(selected: Selection | null, text = ""): Result<Profile> {
    const watchWithFilter = (filter: { text?: string }) =>
        selected
            ? watchQuery("selection", { ...selected, ...filter })
            : watchQuery("profile", filter);
    const unfiltered = watchWithFilter({});
    const isTruncated = unfiltered.value && unfiltered.value.names > unfiltered.value.zones.length;
    return text && isTruncated && !source.embedded ? watchWithFilter({ text }) : unfiltered;
}

/** The label of the selected scope, and a button that resets it to the whole capture. */
export function createScopeLabel(): Child[] {
    const { range, frame } = state;
    if (!range && frame === null) {
        return [createElement("b", "Whole capture")];
    }
    const name = range
        ? `${formatDuration(range.end - range.start)} from ${formatTimestamp(range.start)}`
        : `Frame ${frame ?? ""}`;
    const resetScope = () => {
        state.range = state.frame = null;
        redraw();
    };
    return [createElement("b", name), createButton("Whole capture", resetScope)];
}
