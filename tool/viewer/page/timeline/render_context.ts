// The inputs of one redraw of the timeline, and the conversions between pixels and times.
import { snapToPixel, type CanvasContext } from "../canvas";
import type { Link } from "../data/queries";
import type { ViewModel, Zone } from "../data/view_model";
import { clamp } from "../format";
import { type Range, state } from "../state";
import { type Band, type Layout, RULER_HEIGHT } from "./layout";

interface SelectedFrame extends Range {
    number: number;
    process: number;
    /** Only main frames have GPU spans. */
    main: boolean;
    gpuStart: number;
    gpuEnd: number;
}

export class RenderContext {
    readonly view = state.view;
    /** Pixels per nanosecond. */
    readonly scale: number;
    /** The selected frame, if it is known. */
    frame: SelectedFrame | undefined;
    /** The selected zone's links. */
    links: Link[] = [];

    constructor(
        readonly context: CanvasContext,
        readonly width: number,
        readonly height: number,
        readonly model: ViewModel,
        readonly layout: Layout,
        private readonly scroll: number,
    ) {
        this.scale = width / (this.view.end - this.view.start);
    }

    /** Clamped to just outside the canvas, since huge coordinates are drawn incorrectly. */
    timeToX(time: number): number {
        return clamp(snapToPixel((time - this.view.start) * this.scale), -8, this.width + 8);
    }

    xToTime(x: number): number {
        return this.view.start + x / this.scale;
    }

    /** The height of the ruler and the pinned bands, which do not scroll. */
    get fixedHeight(): number {
        return RULER_HEIGHT + this.layout.pinnedHeight;
    }

    getBandTop(band: Band): number {
        return snapToPixel(
            band.top + (band.pinned ? RULER_HEIGHT : this.fixedHeight - this.scroll),
        );
    }

    isBandVisible(band: Band): boolean {
        const y = this.getBandTop(band);
        return y < this.height && y + band.height > (band.pinned ? 0 : this.fixedHeight);
    }

    findBandAt(y: number): Band | undefined {
        return this.layout.bands.find(
            (band) => y >= this.getBandTop(band) && y < this.getBandTop(band) + band.height,
        );
    }

    findBand(id: string | undefined): Band | undefined {
        return this.layout.bands.find((band) => band.id === id);
    }
}

export function isSelected({ track, depth, start }: Zone): boolean {
    return state.zone?.start === start && state.zone.depth === depth && state.zone.track === track;
}
