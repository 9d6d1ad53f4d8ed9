// A canvas at the device's resolution, and drawing helpers.
import { clamp } from "./format";
import { FONT } from "./theme";

export type CanvasContext = CanvasRenderingContext2D;

/** Reading `devicePixelRatio` is too slow to do for each box. */
let cachedPixelRatio = devicePixelRatio;

export class Surface {
    readonly element = document.createElement("canvas");
    width = 0;
    height = 0;
    private readonly context: CanvasContext;

    constructor(label: string, onResize: () => void) {
        const context = this.element.getContext("2d");
        if (!context) {
            throw new Error("This browser cannot draw on a canvas.");
        }
        this.context = context;
        this.element.setAttribute("role", "img");
        this.element.setAttribute("aria-label", label);
        new ResizeObserver(([entry]) => {
            this.width = entry?.contentRect.width ?? 0;
            this.height = entry?.contentRect.height ?? 0;
            onResize();
        }).observe(this.element);
    }

    /** Clears the canvas. The context's units are CSS pixels. */
    beginDraw(): CanvasContext {
        cachedPixelRatio = devicePixelRatio;
        const width = Math.round(this.width * devicePixelRatio);
        const height = Math.round(this.height * devicePixelRatio);
        if (this.element.width !== width || this.element.height !== height) {
            this.element.width = width;
            this.element.height = height;
        }
        this.context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
        this.context.clearRect(0, 0, this.width + 1, this.height + 1);
        this.context.font = FONT;
        this.context.textBaseline = "middle";
        return this.context;
    }

    getPointerPosition(event: MouseEvent): { x: number; y: number } {
        const box = this.element.getBoundingClientRect();
        return { x: event.clientX - box.left, y: event.clientY - box.top };
    }
}

/** Rounds `position`, in CSS pixels, to the nearest device pixel. */
export function snapToPixel(position: number): number {
    return Math.round(position * cachedPixelRatio) / cachedPixelRatio;
}

const glyphWidths = new Map<string, number>();

/** The prefix of `text` that fits in `maxWidth`, and its width. Glyph widths are cached, because
 * measuring each label would be too slow. */
export function truncateToWidth(
    context: CanvasContext,
    text: string,
    maxWidth: number,
): [string, number] {
    const ellipsisWidth = 10;
    let width = 0;
    let prefixLength = 0;
    for (const glyph of text) {
        let advance = glyphWidths.get(glyph);
        if (advance === undefined) {
            advance = context.measureText(glyph).width;
            glyphWidths.set(glyph, advance);
        }
        width += advance;
        if (width > maxWidth) {
            return [prefixLength < 2 ? "" : `${text.slice(0, prefixLength)}…`, maxWidth];
        }
        prefixLength += width <= maxWidth - ellipsisWidth ? glyph.length : 0;
    }
    return [text, width];
}

/** Diagonal stripes mark missing or uncertain data. */
export function drawHatching(
    context: CanvasContext,
    x: number,
    y: number,
    width: number,
    height: number,
): void {
    context.save();
    context.beginPath();
    context.rect(x, y, width, height);
    context.clip();
    context.beginPath();
    for (let stripeX = x - height; stripeX < x + width; stripeX += 7) {
        context.moveTo(stripeX, y + height);
        context.lineTo(stripeX + height, y);
    }
    context.stroke();
    context.restore();
}

const CLOCK_STEPS = [15, 30, 60, 120, 300, 600, 900, 1800, 3600].map((seconds) => seconds * 1e9);

/** The smallest round tick interval that is at least `minNs`. */
export function roundUpTimeStep(minNs: number): number {
    if (minNs > 10e9) {
        return (
            CLOCK_STEPS.find((step) => step >= minNs) ?? 3600e9 * roundUpTimeStep(minNs / 3600e9)
        );
    }
    const power = 10 ** Math.floor(Math.log10(Math.max(1, minNs)));
    return ([1, 2, 5].find((factor) => factor * power >= minNs) ?? 10) * power;
}

/** The factor by which one wheel event scales the view's span. */
export function getWheelZoomFactor(event: WheelEvent): number {
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 40);
    return Math.exp(clamp(pixels * (event.ctrlKey ? 0.008 : 0.0025), -1, 1));
}
