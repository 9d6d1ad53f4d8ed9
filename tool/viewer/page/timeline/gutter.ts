// The track headings. This is a DOM scroll container, and the canvas uses its scroll offset.
import { createButton, createElement, createSearchField, setChildren, createIcon } from "../dom";
import { createChangeDetector, redraw, state } from "../state";
import type { Band, Layout } from "./layout";

const KIND_LABELS = { frames: "", thread: "", gpu: "GPU", plot: "", messages: "" };

function toggleMember(members: Set<string>, id: string): Set<string> {
    const next = new Set(members);
    if (!next.delete(id)) {
        next.add(id);
    }
    redraw();
    return next;
}

function createHeading({ id, track, process, height, folded, pinned }: Band): HTMLElement {
    const { name, detail } = track ?? state.capture.processes[process] ?? { name: "", detail: "" };
    const label = track && KIND_LABELS[track.kind];
    const fold = createElement(
        "button.name",
        {
            type: "button",
            title: `${name}\n${detail}`,
            "data-key": `fold ${id}`,
            "aria-expanded": String(!folded),
            click: () => (state.folded = toggleMember(state.folded, id)),
        },
        createIcon("fold"),
        label && createElement("span.tag", label),
        createElement("span", name),
    );
    const pin = createButton(
        createIcon("pin"),
        () => (state.pinned = toggleMember(state.pinned, id)),
        {
            class: "pin",
            title: `Pin ${name}`,
            "data-key": `pin ${id}`,
            "aria-pressed": String(pinned),
        },
    );
    return createElement(
        track ? "div.track" : "div.track.process",
        { style: `height:${height}px`, "data-track": id },
        createElement("div.title", fold, track && pin),
        height >= 44 && createElement("div.detail", detail),
    );
}

export class Gutter {
    readonly scroller = createElement("div.scroller", { scroll: redraw });
    private readonly pinned = createElement("div.pinned");
    private readonly filter = createSearchField("Filter tracks", (text) => {
        state.trackFilter = text;
        redraw();
    });
    readonly element = createElement("div.gutter", this.filter, this.pinned, this.scroller);
    private readonly hasChanged = createChangeDetector();

    update({ bands }: Layout): void {
        const layoutKey = bands.map(
            (band) => `${band.id} ${band.height} ${band.track?.name ?? ""}`,
        );
        if (this.hasChanged(layoutKey.join(), state.folded, state.pinned, state.trackFilter)) {
            const focused = document.activeElement?.getAttribute("data-key") ?? "";
            this.filter.value = state.trackFilter;
            setChildren(this.pinned, ...bands.filter((band) => band.pinned).map(createHeading));
            setChildren(this.scroller, ...bands.filter((band) => !band.pinned).map(createHeading));
            // Pinning moves a heading from one list to the other.
            this.element.querySelector<HTMLElement>(`[data-key="${CSS.escape(focused)}"]`)?.focus();
        }
    }

    /** Scrolls the unpinned bands so that `top` to `bottom`, in pixels, is visible. */
    scrollIntoView(top: number, bottom: number): void {
        const { scrollTop, clientHeight } = this.scroller;
        this.scroller.scrollTop = Math.min(top, Math.max(scrollTop, bottom - clientHeight));
    }
}
