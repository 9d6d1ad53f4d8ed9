// The frame strip: a column for each frame, or for the slowest of those that share its pixels.
import { goToListedFrame, zoomToCapture } from "./actions";
import {
    truncateToWidth,
    type CanvasContext,
    snapToPixel,
    Surface,
    getWheelZoomFactor,
} from "./canvas";
import { watchQuery } from "./data/cache";
import { type Frame, FRAME_BINS, FrameFlag, type FrameSet } from "./data/queries";
import { findPartitionPoint } from "./data/view_model";
import { createElement, createPropertyList, setChildren, createSwatch } from "./dom";
import { clamp, formatDuration } from "./format";
import { createChangeDetector, type Range, redraw, state, findTrack } from "./state";
import { colors, getTheme, getVerdictColor, VERDICTS } from "./theme";
import { hoveredThumbnail } from "./thumbnail";
import { hideTooltip, showTooltip } from "./tooltip";

const LIVE_FRAMES = 300;
const MIN_FRAMES = 40;
const TOP_MARGIN = 6;

/** An export of a long capture has the finest levels only around its worst frames. */
function watchFrames(level: number, index: number): Frame[] | undefined {
    const { value, needsServer } = watchQuery(
        "frames",
        { track: state.frameTrack, level, index },
        0,
    );
    return needsServer && level < 50
        ? watchFrames(level + 1, Math.floor(index / 2))
        : value?.frames;
}

export class Strip {
    private readonly surface = new Surface("Frame times", redraw);
    private readonly legend = createElement("div.legend");
    private readonly viewMarker = createElement("div.view-marker");
    readonly element = createElement(
        "section.strip",
        { "aria-label": "Frames" },
        this.legend,
        createElement("div.canvas", this.viewMarker, this.surface.element),
    );
    /** In frame numbers; null for the default, which is all of them, or the newest when live. */
    private userRange: Range | null = null;
    private window: Range = { start: 0, end: 1 };
    private frames: Frame[] = [];
    private level = 0;
    private drag: { x: number; moved: boolean } | undefined;
    private readonly legendChanged = createChangeDetector();
    private readonly tilesChanged = createChangeDetector();
    private readonly drawInputsChanged = createChangeDetector();
    private readonly frameSetChanged = createChangeDetector();
    private readonly selectionChanged = createChangeDetector();

    constructor() {
        const canvas = this.surface.element;
        canvas.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
        canvas.addEventListener("pointerdown", (event) => {
            this.drag = { x: event.clientX, moved: false };
            canvas.setPointerCapture(event.pointerId);
        });
        canvas.addEventListener("pointermove", (event) => this.onMove(event));
        canvas.addEventListener("pointerup", (event) => {
            const frame = this.drag?.moved ? undefined : this.findFrameAt(event);
            this.drag = undefined;
            if (frame) {
                goToListedFrame(frame);
            }
        });
        canvas.addEventListener("pointerleave", hideTooltip);
        canvas.addEventListener("dblclick", () => {
            this.userRange = null;
            zoomToCapture();
        });
    }

    paint(): void {
        const frameSet = findTrack(state.frameTrack)?.frames;
        this.element.hidden = !frameSet;
        if (frameSet) {
            this.updateLegend();
            this.updateWindow(frameSet);
            if (this.surface.width > 0) {
                this.loadFrames(frameSet);
                const { width, height } = this.surface;
                const { start, end } = this.window;
                const drawInputs = [
                    width,
                    height,
                    devicePixelRatio,
                    getTheme(),
                    frameSet.slow,
                    state.frame,
                ];
                if (this.drawInputsChanged(this.frames, start, end, ...drawInputs)) {
                    this.draw(this.surface.beginDraw(), frameSet);
                }
                this.updateViewMarker(frameSet);
            }
        }
    }

    private updateLegend(): void {
        const frameSets = state.capture.tracks.filter((track) => track.frames);
        if (!this.legendChanged(getTheme(), state.frameTrack, frameSets.length)) {
            return;
        }
        const hasMultipleProcesses = frameSets.some(
            (frameSet) => frameSet.process !== frameSets[0]?.process,
        );
        const options = frameSets.map(({ id, name, process }) => {
            const processInfo = state.capture.processes[process];
            const label =
                hasMultipleProcesses && processInfo
                    ? `${name}: ${processInfo.name} ${processInfo.pid}`
                    : name;
            return createElement("option", { value: id, selected: id === state.frameTrack }, label);
        });
        const change = (event: Event) => {
            state.frameTrack = (event.target as HTMLSelectElement).value;
            state.frame = null;
            redraw();
        };
        const legendEntries: [string, string][] = [
            ...VERDICTS.map((name, verdict): [string, string] => [getVerdictColor(verdict), name]),
            [colors.slow, "Slow"],
        ];
        setChildren(
            this.legend,
            frameSets.length > 1
                ? createElement(
                      "select",
                      { "aria-label": "Frame set", "data-key": "set", change },
                      ...options,
                  )
                : createElement("b", "Frame times"),
            createElement(
                "div.keys",
                ...legendEntries.map(([color, name]) =>
                    createElement("span", createSwatch(color), name),
                ),
                createElement("span", createElement("i.swatch.solid"), "CPU time"),
                createElement("span", createElement("i.swatch.dash"), "GPU time"),
            ),
        );
    }

    private updateWindow(frameSet: FrameSet): void {
        const end = frameSet.last + 1;
        const following = state.capture.live !== undefined && state.following;
        if (this.frameSetChanged(state.frameTrack)) {
            this.userRange = null;
        }
        if (following) {
            const span = this.userRange ? this.userRange.end - this.userRange.start : LIVE_FRAMES;
            const lastLoaded = watchFrames(0, Math.floor(frameSet.last / FRAME_BINS))?.at(-1)?.[0];
            const newest = lastLoaded === undefined ? this.window.end : lastLoaded + 1;
            this.userRange = { start: newest - span, end: newest };
        }
        const { start, end: rangeEnd } = this.userRange ?? { start: frameSet.first, end };
        const maxSpan = Math.max(
            end - frameSet.first,
            state.capture.live ? LIVE_FRAMES : MIN_FRAMES,
        );
        const span = clamp(rangeEnd - start, MIN_FRAMES, maxSpan);
        const { frame } = state;
        const isSelectionOutside =
            this.selectionChanged(frame) && frame !== null && (frame < start || frame >= rangeEnd);
        const first = clamp(
            isSelectionOutside ? frame - span / 2 : start,
            frameSet.first,
            end - span,
        );
        this.window = { start: first, end: first + span };
        this.userRange &&= this.window;
    }

    private loadFrames(frameSet: FrameSet): void {
        const { start, end } = this.window;
        const level = Math.max(0, Math.ceil(Math.log2(((end - start) * 2) / this.surface.width)));
        const span = FRAME_BINS * 2 ** level;
        const first = Math.floor(start / span);
        const count = Math.floor(Math.min(end - 1, frameSet.last) / span) - first + 1;
        const tiles = Array.from({ length: count }, (_, i) => watchFrames(level, first + i));
        // Retain the previous columns while another level loads.
        if (
            this.tilesChanged(start, end, ...tiles) &&
            (tiles.every(Boolean) || level === this.level)
        ) {
            const isInWindow = (number: number, i: number) =>
                Math.floor(number / span) === first + i &&
                number + 2 ** level > start &&
                number < end + 2 ** level;
            this.frames = tiles.flatMap((tile, i) => tile?.filter(([n]) => isInWindow(n, i)) ?? []);
            this.level = level;
        }
    }

    private frameToX(number: number): number {
        const { start, end } = this.window;
        return ((number - start) / (end - start)) * this.surface.width;
    }

    /** The left edge and width of the column that holds a frame. */
    private getColumnBounds(number: number): [number, number] {
        const group = 2 ** this.level;
        const first = Math.floor(number / group) * group;
        const left = snapToPixel(this.frameToX(first));
        const width = snapToPixel(this.frameToX(first + group)) - left;
        const spaced = this.frameToX(first + group) - this.frameToX(first) >= 4;
        return [left, spaced ? width - 1 : width];
    }

    /** The top of the time axis, from the 90th percentile and the budget. Spikes may be clipped. */
    private getAxisMax(): number {
        const times = Float64Array.from(this.frames, ([, , time]) => time).sort();
        const p90 = times[Math.floor(times.length * 0.9)] ?? 0;
        const { budget } = state.capture;
        const budgetMinimum = budget < p90 * 6 ? budget * 1.3 : 0;
        return Math.max(budgetMinimum, p90 * 1.3, Math.min(times.at(-1) ?? 0, p90 * 3), 1);
    }

    private draw(context: CanvasContext, frameSet: FrameSet): void {
        const { width, height } = this.surface;
        const axisMax = this.getAxisMax();
        const timeToY = (ns: number) =>
            snapToPixel(height - Math.min(1, ns / axisMax) * (height - TOP_MARGIN));
        for (const frame of this.frames) {
            const [number, , time, cpu, gpu, verdict, flags] = frame;
            const [left, columnWidth] = this.getColumnBounds(number);
            const untimed = (flags & FrameFlag.Untimed) !== 0;
            context.fillStyle = getVerdictColor(verdict);
            context.globalAlpha = untimed ? 0.15 : 0.4;
            context.fillRect(left, timeToY(time), columnWidth, height);
            context.globalAlpha = untimed ? 0.15 : 1;
            context.fillRect(left, timeToY(cpu), columnWidth, height);
            if (gpu > 0) {
                context.fillStyle = colors.text;
                context.fillRect(left, timeToY(gpu) - 1, columnWidth, 1.5);
            }
            if (!untimed && time > frameSet.slow) {
                context.fillStyle = colors.slow;
                context.fillRect(
                    left,
                    timeToY(time) - TOP_MARGIN,
                    columnWidth,
                    Math.max(
                        TOP_MARGIN,
                        timeToY(state.capture.budget) - timeToY(time) + TOP_MARGIN,
                    ),
                );
            }
        }
        context.globalAlpha = 1;
        if (state.frame !== null) {
            const [left, columnWidth] = this.getColumnBounds(state.frame);
            context.strokeStyle = colors.text;
            context.strokeRect(left - 1.5, 0.5, columnWidth + 3, height);
        }
        const { budget } = state.capture;
        const budgetY = Math.round(timeToY(budget)) + 0.5;
        if (budget <= axisMax) {
            context.strokeStyle = colors.muted;
            context.setLineDash([4, 3]);
            context.beginPath();
            context.moveTo(0, budgetY);
            context.lineTo(width, budgetY);
            context.stroke();
            context.setLineDash([]);
        }
        const label = `${budget > axisMax ? "↑ " : ""}budget ${formatDuration(budget)}`;
        const [, labelWidth] = truncateToWidth(context, label, 200);
        const labelY = Math.max(9, budgetY - 9);
        context.fillStyle = colors.surface;
        context.globalAlpha = 0.8;
        context.fillRect(2, labelY - 7, labelWidth + 8, 14);
        context.globalAlpha = 1;
        context.fillStyle = colors.muted;
        context.fillText(label, 6, labelY);
    }

    /** Shades the frames that the timeline shows. */
    private updateViewMarker(frameSet: FrameSet): void {
        const { start, end } = state.view;
        const { frames } = this;
        const before =
            frames[findPartitionPoint(frames, ([, from, time]) => from + time >= start) - 1];
        const after = frames[findPartitionPoint(frames, ([, from]) => from > end)];
        const left = before ? this.getColumnBounds(before[0] + 2 ** this.level)[0] : 0;
        const right = after ? this.getColumnBounds(after[0])[0] : this.frameToX(frameSet.last + 1);
        const width = (before ?? after) ? Math.max(3, right - left) : 0;
        this.viewMarker.style.cssText = width ? `left:${left}px;width:${width}px` : "display:none";
    }

    /** A narrow spike is hard to click, so this returns the slowest frame near the pointer. */
    private findFrameAt(event: MouseEvent): Frame | undefined {
        const { x } = this.surface.getPointerPosition(event);
        const candidates = this.frames.filter(([number]) => {
            const [left, width] = this.getColumnBounds(number);
            const tolerance = Math.max(0, (8 - width) / 2);
            return x >= left - tolerance && x < left + width + 1 + tolerance;
        });
        return candidates.sort((a, b) => b[2] - a[2])[0];
    }

    private onMove(event: PointerEvent): void {
        const { drag, window } = this;
        if (drag && (drag.moved || Math.abs(event.clientX - drag.x) > 4)) {
            const shift =
                ((drag.x - event.clientX) / this.surface.width) * (window.end - window.start);
            this.window = this.userRange = { start: window.start + shift, end: window.end + shift };
            this.drag = { x: event.clientX, moved: true };
            state.following = false;
            redraw();
        }
        const frame = this.drag?.moved ? undefined : this.findFrameAt(event);
        if (!frame) {
            hideTooltip();
            return;
        }
        const [number, , time, cpu, gpu, verdict, flags] = frame;
        showTooltip(
            event,
            createElement("b", `Frame ${number}`),
            hoveredThumbnail.showFrame(state.frameTrack, number),
            createPropertyList(
                ["Time", formatDuration(time)],
                ["CPU", formatDuration(cpu)],
                ["GPU busy", gpu > 0 && formatDuration(gpu)],
                ["Verdict", VERDICTS[verdict]],
            ),
            flags & FrameFlag.Untimed
                ? createElement("p", "Start-up: left out of frame times.")
                : null,
            this.level > 0 && createElement("p", `The slowest of ${2 ** this.level} frames.`),
        );
    }

    private onWheel(event: WheelEvent): void {
        event.preventDefault();
        const { start, end } = this.window;
        const anchor =
            start + (this.surface.getPointerPosition(event).x / this.surface.width) * (end - start);
        const factor = Math.max(getWheelZoomFactor(event), MIN_FRAMES / (end - start));
        this.window = this.userRange = {
            start: anchor - (anchor - start) * factor,
            end: anchor + (end - anchor) * factor,
        };
        redraw();
    }
}
