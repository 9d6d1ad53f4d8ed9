// A frame's thumbnail. Its box has a fixed size, so loading causes no layout shift.
import { watchQuery } from "./data/cache";
import { createElement, setChildren } from "./dom";
import { createChangeDetector, addRedrawCallback, findTrack } from "./state";

export class Thumbnail {
    private readonly element = createElement("figure.thumbnail");
    private requested = { track: "", frame: 0 };
    private readonly hasChanged = createChangeDetector();

    constructor() {
        addRedrawCallback(() => {
            if (this.element.isConnected && !this.element.closest("[hidden]")) {
                this.paint();
            }
        });
    }

    /** Returns the element, which now shows `frame`, or undefined if `track` has no thumbnails. */
    showFrame(track: string, frame: number): HTMLElement | undefined {
        if (!findTrack(track)?.frames?.thumbnails) {
            return undefined;
        }
        this.requested = { track, frame };
        this.paint();
        return this.element;
    }

    private paint(): void {
        const result = watchQuery("thumbnail", this.requested);
        const { value, needsServer, error } = result;
        // Retain the previous image while the next one loads.
        if (this.hasChanged(result) && (value ?? needsServer ?? error)) {
            const alt = `Thumbnail of frame ${value?.frame ?? ""}`;
            const missingText = needsServer ? "zoe view has the thumbnail" : "No thumbnail";
            setChildren(
                this.element,
                value?.jpeg &&
                    createElement("img", { src: `data:image/jpeg;base64,${value.jpeg}`, alt }),
                value?.frame !== this.requested.frame &&
                    createElement("figcaption", value?.jpeg ? alt : missingText),
            );
        }
    }
}

export const hoveredThumbnail = new Thumbnail();
