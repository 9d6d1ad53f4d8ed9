// The timeline component: it loads tiles, draws them and handles pointer input.
import {
    panView,
    revealRange,
    selectFrame,
    selectRange,
    selectZone,
    zoomToRange,
    zoomToCapture,
    zoomAt,
    openPanel,
} from "../actions";
import { Surface, getWheelZoomFactor } from "../canvas";
import { watchQuery } from "../data/cache";
import { followLiveCapture } from "../data/capture";
import { FRAME_BINS, type ZoneKey } from "../data/queries";
import { buildViewModel, type ViewModel } from "../data/view_model";
import { type Coverage, getViewCoverage } from "../data/tiles";
import { createElement, setChildren } from "../dom";
import { createChangeDetector, type Range, redraw, state, findTrack } from "../state";
import { hideTooltip, showTooltip } from "../tooltip";
import { drawTimeline } from "./draw";
import { Gutter } from "./gutter";
import { describeHit, type Hit, findHit } from "./hover";
import { DEPTH_ROW_HEIGHT, layOutTracks, RULER_HEIGHT, TRACK_PADDING } from "./layout";
import { findSelected, watchLinks, type SelectedZone, findAdjacentZone } from "./selection";
import { isSelected, RenderContext } from "./render_context";

const DRAG_THRESHOLD = 4;

interface Drag {
    x: number;
    y: number;
    time: number;
    selecting: boolean;
    moved: boolean;
}

function getStatusText(coverage: Coverage, empty: boolean): string {
    if (coverage.error !== undefined) {
        return coverage.error;
    }
    if (empty) {
        return state.trackFilter
            ? "No track matches the filter."
            : "No zones; see the flame graph.";
    }
    if (coverage.coarse) {
        return "This export has no finer detail here. Open the capture with zoe view.";
    }
    return coverage.loading && !(state.capture.live && state.following) ? "Loading detail…" : "";
}

export class Timeline {
    private readonly surface = new Surface("Timeline", redraw);
    private readonly gutter = new Gutter();
    private readonly status = createElement("div.status");
    readonly element = createElement(
        "section.timeline",
        { "aria-label": "Timeline" },
        this.gutter.element,
        createElement("div.canvas", this.surface.element, this.status),
    );
    /** Retained while the zone is outside the view. */
    selected: SelectedZone | undefined;
    private model: ViewModel = buildViewModel([]);
    private renderContext: RenderContext | undefined;
    private drag: Drag | undefined;
    private dragRange: Range | null = null;
    private pointerX: number | undefined;
    private revealedZone = state.zone;
    private readonly slicesChanged = createChangeDetector();
    private readonly selectionChanged = createChangeDetector();
    private readonly statusChanged = createChangeDetector();

    constructor() {
        const canvas = this.surface.element;
        canvas.tabIndex = 0;
        canvas.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
        canvas.addEventListener("pointerdown", (event) => this.onDown(event));
        canvas.addEventListener("pointermove", (event) => this.onMove(event));
        canvas.addEventListener("pointerup", (event) => this.onUp(event));
        canvas.addEventListener("pointercancel", () => this.endDrag());
        canvas.addEventListener("pointerleave", () => {
            this.pointerX = undefined;
            hideTooltip();
        });
        canvas.addEventListener("dblclick", zoomToCapture);
        canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    }

    paint(): void {
        const { width, height } = this.surface;
        if (width === 0) {
            return;
        }
        followLiveCapture(width);
        const coverage = getViewCoverage(width);
        if (this.slicesChanged(...coverage.slices.flatMap((slice) => [slice.tile, slice.start]))) {
            this.model = buildViewModel(coverage.slices);
        }
        if (this.selectionChanged(this.model, state.zone)) {
            this.selected = findSelected(this.model, coverage.slices, this.selected);
        }
        const layout = layOutTracks(this.model);
        this.gutter.update(layout);
        const scroll = this.gutter.scroller.scrollTop;
        this.renderContext = new RenderContext(
            this.surface.beginDraw(),
            width,
            height,
            this.model,
            layout,
            scroll,
        );
        this.renderContext.frame = this.getSelectedFrame();
        this.renderContext.links =
            (this.selected && watchLinks(this.selected.zone)?.value?.links) ?? [];
        drawTimeline(this.renderContext, this.dragRange);
        this.revealSelection(this.renderContext);
        const status = getStatusText(coverage, layout.bands.length === 0);
        if (this.statusChanged(status, coverage.loading)) {
            setChildren(this.status, status);
            this.status.classList.toggle("delayed", coverage.loading);
            this.element.setAttribute("aria-busy", String(coverage.loading));
        }
    }

    private getSelectedFrame(): RenderContext["frame"] {
        const track = findTrack(state.frameTrack);
        const number = state.frame;
        if (!track || number === null) {
            return undefined;
        }
        const params = { track: track.id, level: 0, index: Math.floor(number / FRAME_BINS) };
        const frame = watchQuery("frames", params).value?.frames.find(([item]) => item === number);
        if (!frame) {
            return undefined;
        }
        const [, start, time, , , , , latency, extent] = frame;
        const gpuEnd = start + latency;
        const main = track.frames?.main === true;
        const { process } = track;
        return {
            number,
            process,
            main,
            start,
            end: start + time,
            gpuStart: gpuEnd - extent,
            gpuEnd,
        };
    }

    private revealSelection(renderContext: RenderContext): void {
        const band = renderContext.findBand(state.zone?.track);
        if (this.revealedZone !== state.zone && band && !band.pinned) {
            const depthRow = band.depthRows.findIndex(({ zones }) => zones.some(isSelected));
            if (depthRow >= 0) {
                this.revealedZone = state.zone;
                const top = band.top + depthRow * DEPTH_ROW_HEIGHT;
                this.gutter.scrollIntoView(top, top + DEPTH_ROW_HEIGHT + 2 * TRACK_PADDING);
            }
        }
    }

    /** The time at which the keys zoom: under the pointer, or else in the middle of the view. */
    getZoomAnchor(): number {
        return this.renderContext?.xToTime(this.pointerX ?? this.surface.width / 2) ?? 0;
    }

    scrollBy(pixels: number): void {
        this.gutter.scroller.scrollTop += pixels;
    }

    focus(): void {
        this.surface.element.focus();
    }

    getZoneKeysInView(): ZoneKey[] {
        return [...this.model.depthRows].flatMap(([track, depthRows]) => {
            const items = depthRows.flatMap(({ zones, bars }) => [...zones, ...bars]);
            const kind = findTrack(track)?.kind === "gpu" ? "gpu" : "cpu";
            const names = new Set(items.map(({ site }) => site.name));
            return [...names].map((name): ZoneKey => ({ kind, name }));
        });
    }

    zoomToSelection(): void {
        const range = this.selected?.zone ?? state.range ?? this.renderContext?.frame;
        if (range) {
            zoomToRange(range, 0.1);
        }
    }

    /** Moves the selection in the direction of the arrow `key`. */
    stepSelection(key: string): void {
        const next = findAdjacentZone(this.model, this.selected, key);
        if (next) {
            selectZone(next);
            revealRange(next);
        }
    }

    private onWheel(event: WheelEvent): void {
        event.preventDefault();
        hideTooltip();
        const { start, end } = state.view;
        const nsPerPixel = (end - start) / this.surface.width;
        if (event.shiftKey) {
            this.scrollBy(event.deltaY + event.deltaX);
        } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
            panView(event.deltaX * nsPerPixel);
        } else {
            zoomAt(
                start + this.surface.getPointerPosition(event).x * nsPerPixel,
                getWheelZoomFactor(event),
            );
        }
    }

    private onDown(event: PointerEvent): void {
        const { x, y } = this.surface.getPointerPosition(event);
        const selecting = event.shiftKey || event.button === 2 || y < RULER_HEIGHT;
        this.drag = { x, y, time: this.renderContext?.xToTime(x) ?? 0, selecting, moved: false };
        this.surface.element.setPointerCapture(event.pointerId);
    }

    private onMove(event: PointerEvent): void {
        const { x, y } = this.surface.getPointerPosition(event);
        const { drag, renderContext } = this;
        this.pointerX = x;
        if (!renderContext) {
            return;
        }
        if (!drag) {
            const hit = y < RULER_HEIGHT ? undefined : findHit(renderContext, x, y);
            const content = hit && describeHit(hit);
            const cursor =
                y < RULER_HEIGHT ? "col-resize" : (hit?.zone ?? hit?.bar) ? "pointer" : "";
            this.surface.element.style.cursor = cursor;
            if (content) {
                showTooltip(event, ...content);
            } else {
                hideTooltip();
            }
            return;
        }
        drag.moved ||= Math.hypot(x - drag.x, y - drag.y) > DRAG_THRESHOLD;
        if (!drag.moved) {
            return;
        }
        hideTooltip();
        if (drag.selecting) {
            const time = renderContext.xToTime(x);
            this.dragRange = { start: Math.min(drag.time, time), end: Math.max(drag.time, time) };
            state.following = false;
            redraw();
        } else {
            this.surface.element.style.cursor = "grabbing";
            panView((drag.x - x) / renderContext.scale);
            this.scrollBy(drag.y - y);
            [drag.x, drag.y] = [x, y];
        }
    }

    private onUp(event: PointerEvent): void {
        const { x, y } = this.surface.getPointerPosition(event);
        if (
            this.dragRange &&
            this.dragRange.end - this.dragRange.start >= 1 &&
            this.dragRange.end >= 1
        ) {
            selectRange(this.dragRange);
        } else if (this.drag && !this.drag.moved && this.renderContext && y >= RULER_HEIGHT) {
            this.onClick(findHit(this.renderContext, x, y));
        }
        this.endDrag();
    }

    private endDrag(): void {
        this.drag = undefined;
        this.dragRange = null;
        this.surface.element.style.cursor = "";
        redraw();
    }

    private onClick(hit: Hit | undefined): void {
        if (hit?.zone && hit.track.kind === "frames") {
            selectFrame(hit.track.id, hit.zone.extra.frame ?? 0);
        } else if (hit?.zone && hit.track.kind === "messages") {
            state.messagesFrom = hit.zone.start;
            openPanel("messages");
        } else if (hit?.zone) {
            selectZone(hit.zone);
        } else if (hit?.bar) {
            const radius = (state.view.end - state.view.start) / 20;
            const start = Math.max(hit.bar.start, hit.time - radius);
            zoomToRange({ start, end: Math.min(hit.bar.end, hit.time + radius) }, 0.2);
        } else {
            state.zone = state.frame = state.range = null;
        }
    }
}
