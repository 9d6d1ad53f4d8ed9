// The call tree of the selection, as a flame graph.
import { selectZoneKey } from "../actions";
import { truncateToWidth, snapToPixel, Surface } from "../canvas";
import type { TreeGroup } from "../data/analysis";
import { watchQuery } from "../data/cache";
import type { ZoneKey, SampleNode } from "../data/queries";
import { createButton, type Child, createElement, createPropertyList, setChildren } from "../dom";
import {
    formatBytes,
    containsIgnoringCase,
    formatCount,
    formatDuration,
    formatPercent,
    formatSourceLine,
} from "../format";
import { createChangeDetector, redraw, state } from "../state";
import { colors, getTheme, getZoneColor } from "../theme";
import { hideTooltip, showTooltip } from "../tooltip";
import {
    createResultStatus,
    createPlaceholder,
    type Panel,
    createScopeLabel,
    watchProfile,
    getSelectedScope,
} from "./panel";

const ROW_HEIGHT = 20;
/** Browsers limit the height of a canvas. */
const MAX_ROWS = 256;

interface Node {
    name: string;
    depth: number;
    total_ns: number;
    self_ns?: number;
    count?: number;
    allocated_bytes?: number;
    wait?: string | null;
    /** Absent for threads and queues. */
    kind?: ZoneKey["kind"] | "function";
    module?: string;
    file?: string;
    line?: number;
}

interface Box extends Node {
    start: number;
}

function flattenZoneTree(groups: TreeGroup[]): Node[] {
    return groups.flatMap(({ name, kind, threads, measured_ns, nodes }) => [
        { name: threads > 1 ? `${name} ×${threads}` : name, depth: 0, total_ns: measured_ns },
        ...nodes.map((node) => ({ ...node, kind, depth: node.depth + 1 })),
    ]);
}

/** Depth-first order, with siblings by descending total time. */
function flattenSampleTree(nodes: SampleNode[]): Node[] {
    const children = new Map<number, SampleNode[]>(nodes.map(({ id }) => [id, []]));
    children.set(0, []);
    nodes.forEach((node) => children.get(node.parent)?.push(node));
    const ordered: Node[] = [];
    const visitChildren = (parent: number, depth: number) => {
        for (const node of children.get(parent)?.sort((a, b) => b.total_ns - a.total_ns) ?? []) {
            const kind =
                node.kind === "zone" ? "cpu" : node.kind === "function" ? node.kind : undefined;
            ordered.push({ ...node, kind, depth });
            visitChildren(node.id, depth + 1);
        }
    };
    visitChildren(0, 0);
    return ordered;
}

/** A program with no zones has only samples to show. */
function isShowingSamples(): boolean {
    const { samples, tracks } = state.capture;
    return samples && (state.showSamples || !tracks.some(({ kind }) => kind === "thread"));
}

function createSourceSwitch(): Child[] {
    const createOption = (label: string, sampled: boolean) => {
        const selectSource = () => {
            state.showSamples = sampled;
            redraw();
        };
        return createButton(label, selectSource, {
            "aria-pressed": String(sampled === isShowingSamples()),
        });
    };
    return state.capture.samples
        ? [
              createElement(
                  "span.switch",
                  createOption("Zones", false),
                  createOption("Samples", true),
              ),
          ]
        : [];
}

/** Each node must come before its children. */
function layOutBoxes(nodes: Node[]): Box[] {
    const nextStartByDepth = [0];
    return nodes.map((node) => {
        const start = nextStartByDepth[node.depth] ?? 0;
        nextStartByDepth[node.depth] = start + node.total_ns;
        nextStartByDepth[node.depth + 1] = start;
        return { ...node, start };
    });
}

export class FlamePanel implements Panel {
    readonly title = "Flame graph";
    readonly tools = createElement("div.tools");
    readonly element = createElement("div.flame");
    private readonly surface = new Surface("Flame graph", redraw);
    private boxes: Box[] = [];
    private totalNs = 0;
    /** The box that is zoomed to the panel's width. */
    private focus: Box | undefined;
    private readonly dataChanged = createChangeDetector();
    private readonly drawInputsChanged = createChangeDetector();

    constructor() {
        const canvas = this.surface.element;
        canvas.addEventListener("pointermove", (event) => this.onMove(event));
        canvas.addEventListener("pointerleave", hideTooltip);
        canvas.addEventListener("click", (event) => {
            const box = this.findBoxAt(event);
            if (event.shiftKey && box?.kind && box.kind !== "function") {
                selectZoneKey({ kind: box.kind, name: box.name });
            }
            this.focus = box === this.focus ? undefined : box;
            hideTooltip();
            redraw();
        });
    }

    paint(): void {
        const result = isShowingSamples()
            ? watchQuery("samples", getSelectedScope() ?? {})
            : watchProfile(getSelectedScope());
        const { value } = result;
        if (this.dataChanged(result, state.range, state.frame)) {
            const { focus } = this;
            this.boxes = layOutBoxes(
                value && "nodes" in value
                    ? flattenSampleTree(value.nodes)
                    : flattenZoneTree(value?.tree ?? []),
            );
            this.focus = this.boxes.find(
                (box) => box.depth === focus?.depth && box.name === focus.name,
            );
            const last = this.boxes.filter((box) => box.depth === 0).at(-1);
            this.totalNs = last ? last.start + last.total_ns : 0;
            const rows = this.boxes.reduce((maxRows, box) => Math.max(maxRows, box.depth + 1), 0);
            this.surface.element.style.height = `${Math.min(rows, MAX_ROWS) * ROW_HEIGHT}px`;
            const placeholder = value
                ? createPlaceholder(
                      isShowingSamples() ? "No samples" : "No zones",
                      "The selection has none.",
                  )
                : createResultStatus(result);
            setChildren(this.tools, ...createScopeLabel(), ...createSourceSwitch());
            setChildren(this.element, this.totalNs > 0 ? this.surface.element : placeholder);
        }
        const { width, height } = this.surface;
        if (
            this.drawInputsChanged(this.boxes, this.focus, width, height, state.search, getTheme())
        ) {
            this.draw();
        }
    }

    private timeToX(time: number): number {
        const fraction = (time - (this.focus?.start ?? 0)) / (this.focus?.total_ns ?? this.totalNs);
        return snapToPixel(Math.max(0, Math.min(1, fraction)) * this.surface.width);
    }

    private draw(): void {
        const context = this.surface.beginDraw();
        for (const box of this.boxes) {
            const left = this.timeToX(box.start);
            const width = this.timeToX(box.start + box.total_ns) - left;
            if (width === 0) {
                continue;
            }
            const y = box.depth * ROW_HEIGHT;
            const isAncestorRow = box.depth < (this.focus?.depth ?? 0);
            context.globalAlpha =
                isAncestorRow || !containsIgnoringCase(box.name, state.search) ? 0.3 : 1;
            context.fillStyle = box.kind
                ? getZoneColor(box.name, 0, Boolean(box.wait))
                : colors.line;
            context.fillRect(left, y, width > 2 ? width - 1 : width, ROW_HEIGHT - 1);
            if (width > 26) {
                const [label, labelWidth] = truncateToWidth(context, box.name, width - 9);
                context.fillStyle =
                    box.kind && !box.wait && context.globalAlpha === 1
                        ? colors["zone-text"]
                        : colors.text;
                context.globalAlpha = 1;
                context.fillText(label, left + 5, y + ROW_HEIGHT / 2);
                if (width - labelWidth > 70) {
                    context.globalAlpha *= 0.75;
                    context.fillText(
                        formatDuration(box.total_ns),
                        left + labelWidth + 12,
                        y + ROW_HEIGHT / 2,
                    );
                }
            }
        }
    }

    private findBoxAt(event: MouseEvent): Box | undefined {
        const { x, y } = this.surface.getPointerPosition(event);
        const depth = Math.floor(y / ROW_HEIGHT);
        return this.boxes.find(
            (box) =>
                box.depth === depth &&
                this.timeToX(box.start) <= x &&
                x < this.timeToX(box.start + box.total_ns),
        );
    }

    private onMove(event: PointerEvent): void {
        const box = this.findBoxAt(event);
        this.surface.element.style.cursor = box ? "pointer" : "";
        if (!box) {
            hideTooltip();
            return;
        }
        const clickHint = box === this.focus ? "Click to zoom out." : "Click to zoom in.";
        showTooltip(
            event,
            createElement("b", box.name),
            createPropertyList(
                [
                    "Total",
                    `${formatDuration(box.total_ns)} (${formatPercent(box.total_ns / this.totalNs)})`,
                ],
                ["Self", box.self_ns !== undefined && formatDuration(box.self_ns)],
                ["Calls", box.count !== undefined && formatCount(box.count)],
                ["Allocated", box.allocated_bytes ? formatBytes(box.allocated_bytes) : ""],
                ["Module", box.module],
                ["Source", formatSourceLine(box)],
            ),
            createElement(
                "p",
                clickHint,
                box.kind && box.kind !== "function" && " Shift-click for its histogram.",
            ),
        );
    }
}
