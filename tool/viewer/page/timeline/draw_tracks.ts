// Draws what is on the tracks: zones, bars, frames, messages and plots.
import { truncateToWidth, drawHatching } from "../canvas";
import { type ZoneDetails, Flag, type Site, type Track } from "../data/queries";
import {
    type Bar,
    findPartitionPoint,
    type DepthRow,
    type Point,
    getCategory,
    type Zone,
} from "../data/view_model";
import { formatValueRange, containsIgnoringCase, formatDuration } from "../format";
import { state } from "../state";
import { colors, getVerdictColor, getZoneColor } from "../theme";
import { type Band, DEPTH_ROW_HEIGHT, TRACK_PADDING } from "./layout";
import { colorToPixel, Raster, addAlpha } from "./raster";
import { isSelected, type RenderContext } from "./render_context";

const BOX_HEIGHT = DEPTH_ROW_HEIGHT - 1;
const DIMMED_ALPHA = 0.3;
const BAR_ALPHA = 0.8;
const MIN_DETAIL_WIDTH = 16;
const MIN_LABEL_WIDTH = 26;

export function getSiteColor(site: Site, customColor = 0): string {
    return getZoneColor(site.name, customColor || site.color, site.wait !== 0);
}

function getLevelColor(level: number): string {
    return [colors.muted, colors.accent, colors.warning][level] ?? colors.slow;
}

/** A GPU span belongs to the frame that submitted it, however late it ran. */
function isInFrame(
    renderContext: RenderContext,
    track: Track,
    start: number,
    end: number,
    frame?: number,
) {
    const selected = renderContext.frame;
    if (selected?.process !== track.process) {
        return false;
    }
    if (track.kind === "gpu" && selected.main) {
        return frame === undefined
            ? start < selected.gpuEnd && end > selected.gpuStart
            : frame === selected.number;
    }
    return start < selected.end && end > selected.start;
}

function isHighlighted(
    renderContext: RenderContext,
    track: Track,
    item: Pick<Zone, "start" | "end" | "site">,
    frame?: number,
) {
    if (state.search) {
        return track.kind === "frames" || containsIgnoringCase(item.site.name, state.search);
    }
    return !renderContext.frame || isInFrame(renderContext, track, item.start, item.end, frame);
}

function drawLabel(
    renderContext: RenderContext,
    name: string,
    zone: Zone,
    left: number,
    right: number,
    y: number,
) {
    const { context } = renderContext;
    const x = Math.max(left, 0) + 5;
    const maxWidth = Math.min(right, renderContext.width) - x - 3;
    const [label, width] = truncateToWidth(context, name, maxWidth);
    const isDimmed = context.globalAlpha < 1;
    context.fillStyle =
        isDimmed || zone.site.wait || zone.site.name !== name ? colors.text : colors["zone-text"];
    context.globalAlpha = isDimmed ? 0.6 : 1;
    context.fillText(label, x, y + BOX_HEIGHT / 2 + 0.5);
    if (maxWidth - width > 56) {
        const prefix = zone.flags & (Flag.Unfinished | Flag.AtLeast) ? "≥ " : "";
        const time = `${prefix}${formatDuration(zone.end - zone.start)}`;
        const { text } = zone.extra;
        const [suffix] = truncateToWidth(
            context,
            text ? `${time}  ${text}` : time,
            maxWidth - width - 7,
        );
        // A truncated duration would read as a different value.
        if (suffix.startsWith(time)) {
            context.globalAlpha *= 0.75;
            context.fillText(suffix, x + width + 7, y + BOX_HEIGHT / 2 + 0.5);
        }
    }
}

/** A slice of a call has a notch on each side where the call continues. */
function drawNotch(renderContext: RenderContext, x: number, y: number, direction: number): void {
    const { context } = renderContext;
    context.fillStyle = colors.surface;
    context.beginPath();
    context.moveTo(x, y + 3);
    context.lineTo(x + 4 * direction, y + BOX_HEIGHT / 2);
    context.lineTo(x, y + BOX_HEIGHT - 3);
    context.fill();
}

function drawZone(
    renderContext: RenderContext,
    track: Track,
    zone: Zone,
    left: number,
    right: number,
    y: number,
) {
    const { context } = renderContext;
    const isFrame = track.kind === "frames";
    const width = right - left - (right - left > 3 ? 1 : 0);
    const alpha =
        isSelected(zone) || isHighlighted(renderContext, track, zone, zone.extra.frame)
            ? 1
            : DIMMED_ALPHA;
    context.globalAlpha = alpha;
    if (isFrame) {
        const slow = (zone.flags & Flag.Slow) !== 0;
        context.fillStyle = slow ? colors.slow : getVerdictColor(getCategory(zone));
        context.fillRect(left, y + BOX_HEIGHT - 3, width, 3);
        context.globalAlpha = slow && width < MIN_LABEL_WIDTH ? 1 : alpha * 0.3;
    } else {
        context.fillStyle = getSiteColor(zone.site, zone.extra.color);
    }
    context.fillRect(left, y, width, BOX_HEIGHT);
    context.globalAlpha = alpha;
    if (zone.flags & (Flag.Unfinished | Flag.Uncertain)) {
        context.strokeStyle = colors.warning;
        context.globalAlpha = alpha * 0.55;
        drawHatching(context, left, y, width, BOX_HEIGHT);
        context.globalAlpha = alpha;
    }
    if (zone.extra.slice?.resumed && width > 10) {
        drawNotch(renderContext, left, y, 1);
    }
    if (zone.extra.slice?.suspended && width > 10) {
        drawNotch(renderContext, left + width, y, -1);
    }
    if (zone.flags & Flag.Spike && !isFrame) {
        context.fillStyle = colors.slow;
        context.fillRect(left, y, width, width < 8 ? BOX_HEIGHT : 2);
    }
    const visibleWidth = Math.min(right, renderContext.width) - Math.max(left, 0);
    // A truncated frame number would read as a different number.
    const minLabelWidth = isFrame ? String(zone.extra.frame).length * 7.5 + 9 : 0;
    if (visibleWidth >= Math.max(minLabelWidth, MIN_LABEL_WIDTH)) {
        const number = `${visibleWidth > 130 ? "Frame " : ""}${zone.extra.frame ?? ""}`;
        drawLabel(renderContext, isFrame ? number : zone.site.name, zone, left, right, y);
    }
}

function getVisibleItems<T extends { start: number; end: number }>(
    renderContext: RenderContext,
    items: T[],
): T[] {
    const first = findPartitionPoint(items, (item) => item.end >= renderContext.view.start);
    return items.slice(
        first,
        findPartitionPoint(items, (item) => item.start > renderContext.view.end),
    );
}

const raster = new Raster();
const sitePixels = new Map<Site, number>();

function getItemPixel(track: Track, item: Zone | Bar, customColor = 0): number {
    if (track.kind === "frames" || customColor) {
        return colorToPixel(
            customColor ? getSiteColor(item.site, customColor) : getVerdictColor(getCategory(item)),
        );
    }
    let pixel = sitePixels.get(item.site);
    if (pixel === undefined) {
        pixel = colorToPixel(item.site.name ? getSiteColor(item.site) : colors.muted);
        sitePixels.set(item.site, pixel);
    }
    return pixel;
}

/** Rasterizes a row's bars and narrow zones, and returns the zones that drawZone must draw. */
function rasterizeRow(
    renderContext: RenderContext,
    track: Track,
    depthRow: DepthRow,
    y: number,
): Zone[] {
    const ratio = devicePixelRatio;
    const scale = renderContext.scale * ratio;
    const origin = renderContext.view.start;
    const pixelWidth = renderContext.context.canvas.width;
    const hasHighlight = state.search !== "" || renderContext.frame !== undefined;
    let bars: Int32Array | undefined;
    let boxes: Int32Array | undefined;
    const getBarRow = () => (bars ??= raster.addRow(renderContext.context, y + 3, BOX_HEIGHT - 6));
    function fillPixels(
        row: Int32Array,
        item: Zone | Bar,
        alpha: number,
        gap: number,
        extra?: ZoneDetails,
    ) {
        const highlighted =
            !hasHighlight || isHighlighted(renderContext, track, item, extra?.frame);
        const pixel = addAlpha(
            getItemPixel(track, item, extra?.color),
            highlighted ? alpha : alpha * DIMMED_ALPHA,
        );
        const left = Math.max(0, (item.start - origin) * scale) | 0;
        const right = Math.min(pixelWidth, (item.end - origin) * scale + (gap ? 0 : 0.75)) | 0;
        const end = Math.max(
            left + 1,
            right - left > 3 * ratio ? right - gap * Math.floor(ratio) : right,
        );
        for (let x = left, last = Math.min(end, pixelWidth); x < last; x++) {
            if (highlighted || row[x] === 0) {
                row[x] = pixel;
            }
        }
    }
    depthRow.visitBars(origin, renderContext.view.end, (bar) => {
        fillPixels(getBarRow(), bar, BAR_ALPHA, 0);
    });
    return getVisibleItems(renderContext, depthRow.zones).filter((zone) => {
        const width = (zone.end - zone.start) * renderContext.scale;
        if (width >= MIN_DETAIL_WIDTH || zone.flags & (Flag.Notable | Flag.Uncertain)) {
            return true;
        }
        if (width < 2) {
            fillPixels(getBarRow(), zone, BAR_ALPHA, 0, zone.extra);
        } else {
            const alpha = track.kind === "frames" ? 0.55 : 1;
            fillPixels(
                (boxes ??= raster.addRow(renderContext.context, y, BOX_HEIGHT)),
                zone,
                alpha,
                1,
                zone.extra,
            );
        }
        return false;
    });
}

function drawMessages(renderContext: RenderContext, depthRow: DepthRow, y: number): void {
    const { context } = renderContext;
    context.fillStyle = colors.muted;
    for (const bar of getVisibleItems(renderContext, depthRow.bars)) {
        const left = renderContext.timeToX(bar.start);
        context.fillRect(
            left,
            y + 5,
            Math.max(2, renderContext.timeToX(bar.end) - left),
            BOX_HEIGHT - 10,
        );
    }
    const messages = getVisibleItems(renderContext, depthRow.zones);
    let lastDrawnX = -Infinity;
    messages.forEach((message, index) => {
        const x = renderContext.timeToX(message.start);
        if (x - lastDrawnX >= 1 || getCategory(message) > 1) {
            lastDrawnX = x;
            context.fillStyle = getLevelColor(getCategory(message));
            context.fillRect(x - 1, y + 2, 2, BOX_HEIGHT - 4);
        }
        const nextBar =
            depthRow.bars[findPartitionPoint(depthRow.bars, (bar) => bar.start > message.start)];
        const next = Math.min(messages[index + 1]?.start ?? Infinity, nextBar?.start ?? Infinity);
        if (renderContext.timeToX(next) - x > 50) {
            context.fillStyle = colors.text;
            const [text] = truncateToWidth(
                context,
                message.extra.text ?? "",
                renderContext.timeToX(next) - x - 14,
            );
            context.fillText(text, x + 5, y + BOX_HEIGHT / 2);
        }
    });
}

/** The points in the view, and the previous point, whose value applies at the left edge. */
function getPointsInView(renderContext: RenderContext, points: Point[]): Point[] {
    const first = Math.max(
        0,
        findPartitionPoint(points, ({ time }) => time > renderContext.view.start) - 1,
    );
    return points.slice(
        first,
        findPartitionPoint(points, ({ time }) => time > renderContext.view.end),
    );
}

function drawPlot(renderContext: RenderContext, band: Band, track: Track, top: number): void {
    const { context } = renderContext;
    const points = getPointsInView(renderContext, renderContext.model.points.get(track.id) ?? []);
    const first = points[0];
    if (!first) {
        return;
    }
    const low = points.reduce((min, point) => Math.min(min, point.min), Infinity);
    const high = points.reduce((max, point) => Math.max(max, point.max), -Infinity);
    const bottomY = top + band.height - 1;
    // A small change of a large value should look small.
    const axisMin = Math.min(low, high - Math.abs(high) / 4);
    const valueToY = (value: number) =>
        bottomY - 4 - ((value - axisMin) / (high - axisMin || 1)) * (band.height - 10);
    const right = renderContext.timeToX(state.capture.processes[track.process]?.end ?? 0);
    const line = new Path2D();
    let currentY = valueToY(first.last);
    for (const point of points) {
        const x = renderContext.timeToX(point.time);
        line.lineTo(x, currentY);
        if (point.min < point.max) {
            line.lineTo(x, valueToY(point.min));
            line.lineTo(x, valueToY(point.max));
        }
        currentY = valueToY(point.last);
        line.lineTo(x, currentY);
    }
    line.lineTo(right, currentY);
    context.strokeStyle = context.fillStyle = colors.accent;
    context.stroke(line);
    line.lineTo(right, bottomY);
    line.lineTo(renderContext.timeToX(first.time), bottomY);
    context.globalAlpha = 0.13;
    context.fill(line);
    const [label, width] = truncateToWidth(
        context,
        formatValueRange(low, high, track.unit ?? ""),
        400,
    );
    // Put the label in the half that the line's first point is not in.
    const labelTop = valueToY(first.last) < top + band.height / 2 ? bottomY - 17 : top + 3;
    context.globalAlpha = 0.85;
    context.fillStyle = colors.surface;
    context.fillRect(2, labelTop, width + 8, 15);
    context.globalAlpha = 1;
    context.fillStyle = colors.muted;
    context.fillText(label, 6, labelTop + 8);
}

/** Returns the draw calls that must run after the raster is flushed. */
function drawBand(renderContext: RenderContext, band: Band): (() => void)[] {
    const { context } = renderContext;
    const { track } = band;
    const top = renderContext.getBandTop(band);
    context.fillStyle = colors.line;
    context.fillRect(0, top + band.height - 1, renderContext.width, 1);
    if (!track) {
        context.fillStyle = colors.raised;
        context.fillRect(0, top, renderContext.width, band.height - 1);
        context.fillStyle = colors.muted;
        context.fillText(
            state.capture.processes[band.process]?.detail ?? "",
            8,
            top + band.height / 2,
        );
        return [];
    }
    if (track.kind === "plot") {
        drawPlot(renderContext, band, track, top);
    }
    return band.depthRows.flatMap((depthRow, index) => {
        const y = top + TRACK_PADDING + index * DEPTH_ROW_HEIGHT;
        if (y <= -DEPTH_ROW_HEIGHT || y >= renderContext.height) {
            return [];
        }
        if (track.kind === "messages") {
            return () => drawMessages(renderContext, depthRow, y);
        }
        return rasterizeRow(renderContext, track, depthRow, y).map((zone) => () => {
            const left = renderContext.timeToX(zone.start);
            drawZone(
                renderContext,
                track,
                zone,
                left,
                Math.max(renderContext.timeToX(zone.end), left + 2),
                y,
            );
        });
    });
}

export function drawBands(renderContext: RenderContext, bands: Band[]): void {
    const deferredDraws = bands.flatMap((band) => drawBand(renderContext, band));
    raster.flush(renderContext.context);
    for (const draw of deferredDraws) {
        draw();
        renderContext.context.globalAlpha = 1;
    }
    sitePixels.clear();
}
