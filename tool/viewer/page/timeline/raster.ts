// Draws narrow boxes as rows of pixels that are then scaled vertically. A dense view has tens of
// thousands, which fillRect would draw too slowly.
import type { CanvasContext } from "../canvas";

function get2dContext(canvas: OffscreenCanvas, willReadFrequently: boolean) {
    const context = canvas.getContext("2d", { willReadFrequently });
    if (!context) {
        throw new Error("This browser cannot draw on a canvas.");
    }
    return context;
}

const colorContext = get2dContext(new OffscreenCanvas(1, 1), true);
const pixels = new Map<string, number>();

/** A CSS colour as a little-endian RGBA pixel with an alpha of 0. */
export function colorToPixel(color: string): number {
    let pixel = pixels.get(color);
    if (pixel === undefined) {
        colorContext.fillStyle = color;
        colorContext.fillRect(0, 0, 1, 1);
        const [red = 0, green = 0, blue = 0] = colorContext.getImageData(0, 0, 1, 1).data;
        pixel = red | (green << 8) | (blue << 16);
        pixels.set(color, pixel);
    }
    return pixel;
}

export function addAlpha(pixel: number, alpha: number): number {
    return pixel | ((alpha * 255) << 24);
}

const MAX_ROWS = 32;

export class Raster {
    private readonly canvas = new OffscreenCanvas(1, MAX_ROWS);
    private readonly context = get2dContext(this.canvas, false);
    private image = new ImageData(1, MAX_ROWS);
    private destinations: { y: number; height: number }[] = [];

    /** Returns a cleared row of device pixels, which flush draws across `target` at `y` and
     * `height`. */
    addRow(target: CanvasContext, y: number, height: number): Int32Array {
        const { width } = target.canvas;
        if (this.destinations.length === MAX_ROWS) {
            this.flush(target);
        }
        if (this.image.width !== width) {
            this.canvas.width = width;
            this.image = new ImageData(width, MAX_ROWS);
        }
        const index = this.destinations.push({ y, height }) - 1;
        return new Int32Array(this.image.data.buffer, index * width * 4, width).fill(0);
    }

    flush(target: CanvasContext): void {
        const { width } = this.image;
        if (this.destinations.length > 0) {
            this.context.putImageData(this.image, 0, 0, 0, 0, width, this.destinations.length);
        }
        target.imageSmoothingEnabled = false;
        this.destinations.forEach(({ y, height }, index) => {
            target.drawImage(
                this.canvas,
                0,
                index,
                width,
                1,
                0,
                y,
                width / devicePixelRatio,
                height,
            );
        });
        this.destinations = [];
    }
}
