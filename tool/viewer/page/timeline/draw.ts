// Draws the timeline: the ruler, the tracks, gaps, arrows and the selection.
import { truncateToWidth, drawHatching, roundUpTimeStep } from "../canvas";
import { findPartitionPoint, type Zone } from "../data/view_model";
import { formatCount, formatDuration, formatTimestamp } from "../format";
import { type Range, state, findTrack } from "../state";
import { colors } from "../theme";
import { drawBands } from "./draw_tracks";
import { type Band, DEPTH_ROW_HEIGHT, RULER_HEIGHT, TRACK_PADDING } from "./layout";
import { isSelected, type RenderContext } from "./render_context";

const MAX_ARROWS = 48;

function drawRuler(renderContext: RenderContext): void {
    const { context, view } = renderContext;
    context.fillStyle = colors.raised;
    context.fillRect(0, 0, renderContext.width, RULER_HEIGHT);
    context.fillStyle = colors.line;
    context.fillRect(0, RULER_HEIGHT - 1, renderContext.width, 1);
    context.fillStyle = colors.muted;
    const step = roundUpTimeStep(125 / renderContext.scale);
    for (let tick = Math.max(0, Math.floor(view.start / step)); tick * step < view.end; tick++) {
        const x = Math.round((tick * step - view.start) * renderContext.scale);
        context.fillRect(x, 7, 1, RULER_HEIGHT - 8);
        context.fillText(formatTimestamp(tick * step, step), x + 5, 12);
        for (let fifth = 1; fifth < 5; fifth++) {
            context.fillRect(
                Math.round(x + (fifth * step * renderContext.scale) / 5),
                RULER_HEIGHT - 4,
                1,
                3,
            );
        }
    }
}

function drawBackground(renderContext: RenderContext): void {
    const { context, height } = renderContext;
    context.fillStyle = colors.raised;
    context.fillRect(-8, 0, renderContext.timeToX(0) + 8, height);
    context.fillRect(renderContext.timeToX(state.capture.end), 0, renderContext.width + 8, height);
    context.fillStyle = colors.line;
    for (const frame of renderContext.model.depthRows.get(state.frameTrack)?.[0]?.zones ?? []) {
        if ((frame.end - frame.start) * renderContext.scale > 36) {
            context.fillRect(renderContext.timeToX(frame.end) - 1, 0, 1, height);
        }
    }
    if (renderContext.frame) {
        highlightRange(renderContext, renderContext.frame, 0.07);
    }
}

function highlightRange(renderContext: RenderContext, range: Range, alpha: number): void {
    const { context } = renderContext;
    const left = renderContext.timeToX(range.start);
    const right = renderContext.timeToX(range.end);
    context.fillStyle = colors.accent;
    context.globalAlpha = alpha;
    context.fillRect(left, 0, right - left, renderContext.height);
    context.globalAlpha = 0.7;
    context.fillRect(left - 1, 0, 1, renderContext.height);
    context.fillRect(right - 1, 0, 1, renderContext.height);
    context.globalAlpha = 1;
}

function drawGaps(renderContext: RenderContext, bands: Band[]): void {
    const { context, view } = renderContext;
    let lastDrawnX = -Infinity;
    for (const gap of state.capture.gaps) {
        const processBands = bands.filter((band) => band.process === gap.process && band.track);
        const [first, last] = [processBands[0], processBands.at(-1)];
        const left = renderContext.timeToX(gap.start);
        const width = Math.max(3, renderContext.timeToX(gap.end) - left);
        if (first && last && gap.end > view.start && gap.start < view.end && left !== lastDrawnX) {
            lastDrawnX = left;
            const top = Math.max(0, renderContext.getBandTop(first));
            const height =
                Math.min(renderContext.height, renderContext.getBandTop(last) + last.height) - top;
            context.strokeStyle = context.fillStyle = colors.slow;
            context.globalAlpha = 0.4;
            drawHatching(context, left, top, width, height);
            context.globalAlpha = 1;
            context.fillRect(left, top, width, 2);
            const [label] = truncateToWidth(
                context,
                `${formatCount(gap.events)} events lost`,
                width - 10,
            );
            context.fillText(label, Math.max(0, left) + 5, top + height - 10);
        }
    }
}

function getRowTop(renderContext: RenderContext, band: Band, depthRow: number): number {
    return renderContext.getBandTop(band) + TRACK_PADDING + depthRow * DEPTH_ROW_HEIGHT;
}

/** The top of the innermost zone that is open on `track` at `time`. */
function getInnermostTop(
    renderContext: RenderContext,
    track: string | undefined,
    time: number,
): number | undefined {
    const band = renderContext.findBand(track);
    const containsTime = band?.depthRows.map(({ zones }) => {
        const candidate = zones[findPartitionPoint(zones, ({ end }) => end >= time)];
        return candidate !== undefined && candidate.start <= time;
    });
    return (
        band &&
        containsTime &&
        getRowTop(renderContext, band, Math.max(0, containsTime.lastIndexOf(true)))
    );
}

/** `from` and `to` are times; `fromTop` and `toTop` are the y coordinates of their rows. */
function drawArrow(
    renderContext: RenderContext,
    from: number,
    fromTop: number,
    to: number,
    toTop: number,
): void {
    const { context } = renderContext;
    const fromY = fromTop + DEPTH_ROW_HEIGHT / 2;
    const [fromX, toX] = [renderContext.timeToX(from), renderContext.timeToX(to)];
    const direction = toTop > fromTop ? 1 : -1;
    const tipY = direction > 0 ? toTop : toTop + DEPTH_ROW_HEIGHT;
    const bend = toTop === fromTop ? tipY + 18 : (fromY + tipY) / 2;
    context.strokeStyle = context.fillStyle = colors.text;
    context.beginPath();
    context.moveTo(fromX, fromY);
    context.bezierCurveTo(fromX, bend, toX, bend, toX, tipY - 5 * direction);
    context.stroke();
    context.beginPath();
    context.arc(fromX, fromY, 2.5, 0, 2 * Math.PI);
    context.moveTo(toX, tipY);
    context.lineTo(toX - 4, tipY - 7 * direction);
    context.lineTo(toX + 4, tipY - 7 * direction);
    context.fill();
}

function drawSubmit(
    renderContext: RenderContext,
    { start, extra: { submit, submitter } }: Zone,
    top: number,
): void {
    const fromTop = getInnermostTop(renderContext, submitter, submit ?? 0);
    if (submit !== undefined && fromTop !== undefined) {
        drawArrow(renderContext, submit, fromTop, start, top);
    }
}

/** Arrows point from cause to effect. */
function drawLinks(renderContext: RenderContext, top: number): void {
    for (const { kind, here, track, time } of renderContext.links) {
        const otherTop = getInnermostTop(renderContext, track, time);
        if (otherTop !== undefined && (kind === "queued" || kind === "resumes")) {
            drawArrow(renderContext, here, top, time, otherTop);
        } else if (otherTop !== undefined) {
            drawArrow(renderContext, time, otherTop, here, top);
        }
    }
}

function drawSelection(renderContext: RenderContext): void {
    const { context, frame } = renderContext;
    const submits = new Set<number | undefined>(); // one arrow per submit
    for (const band of renderContext.layout.bands) {
        const hasFrameSpans =
            frame?.main && frame.process === band.process && band.track?.kind === "gpu";
        if (!hasFrameSpans && band.id !== state.zone?.track) {
            continue;
        }
        band.depthRows.forEach(({ zones }, depthRow) => {
            const y = getRowTop(renderContext, band, depthRow);
            for (const zone of zones) {
                const { submit } = zone.extra;
                if (isSelected(zone)) {
                    const left = renderContext.timeToX(zone.start);
                    context.strokeStyle = colors.text;
                    context.lineWidth = 2;
                    context.strokeRect(
                        left,
                        y,
                        Math.max(2, renderContext.timeToX(zone.end) - left),
                        DEPTH_ROW_HEIGHT - 1,
                    );
                    context.lineWidth = 1;
                    drawSubmit(renderContext, zone, y);
                    drawLinks(renderContext, y);
                } else if (
                    hasFrameSpans &&
                    zone.extra.frame === frame.number &&
                    !submits.has(submit)
                ) {
                    if (submits.add(submit).size <= MAX_ARROWS) {
                        drawSubmit(renderContext, zone, y);
                    }
                }
            }
        });
    }
}

function drawRange(renderContext: RenderContext, range: Range): void {
    const { context } = renderContext;
    highlightRange(renderContext, range, 0.1);
    const [label, width] = truncateToWidth(context, formatDuration(range.end - range.start), 200);
    const middle = (renderContext.timeToX(range.start) + renderContext.timeToX(range.end)) / 2;
    if (middle > 0 && middle < renderContext.width) {
        context.beginPath();
        context.roundRect(middle - width / 2 - 8, 4, width + 16, RULER_HEIGHT - 9, 4);
        context.fill();
        context.fillStyle = colors.surface;
        context.fillText(label, middle - width / 2, RULER_HEIGHT / 2);
    }
}

function drawClipped(renderContext: RenderContext, top: number, draw: () => void): void {
    renderContext.context.save();
    renderContext.context.beginPath();
    renderContext.context.rect(0, top, renderContext.width, renderContext.height);
    renderContext.context.clip();
    draw();
    renderContext.context.restore();
}

/** `dragRange` is the range that the pointer is selecting, if any. */
export function drawTimeline(renderContext: RenderContext, dragRange: Range | null): void {
    drawBackground(renderContext);
    for (const pinned of [false, true]) {
        const bands = renderContext.layout.bands.filter(
            (band) => band.pinned === pinned && renderContext.isBandVisible(band),
        );
        drawClipped(renderContext, pinned ? RULER_HEIGHT : renderContext.fixedHeight, () => {
            drawBands(renderContext, bands);
            drawGaps(renderContext, bands);
        });
    }
    if (findTrack(state.zone?.track) || renderContext.frame) {
        drawClipped(renderContext, RULER_HEIGHT, () => drawSelection(renderContext));
    }
    drawRuler(renderContext);
    const range = dragRange ?? state.range;
    if (range) {
        drawRange(renderContext, range);
    }
}
