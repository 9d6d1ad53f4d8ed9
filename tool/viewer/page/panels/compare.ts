// Compares this capture with a baseline, as `zoe diff` does.
import { reportFailure, showToast } from "../actions";
import type { Change, ZoneChange } from "../data/analysis";
import { watchQuery } from "../data/cache";
import type { QueryResponse } from "../data/queries";
import { source } from "../data/source";
import { createButton, type Child, createElement, setChildren } from "../dom";
import {
    containsIgnoringCase,
    formatCount,
    formatDuration,
    formatPercent,
    formatSigned,
} from "../format";
import { createChangeDetector, state } from "../state";
import { getTheme } from "../theme";
import { createZoneLink } from "./names";
import { createResultStatus, createColumn, createPlaceholder, type Panel } from "./panel";
import { type Column, createTable } from "./table";

const MAX_ROWS = 200;
const METRICS: Record<string, string> = {
    frame_ns: "Frame, typical",
    cpu_ns: "CPU, typical",
    gpu_busy_ns: "GPU, typical",
    frame_p99_ns: "Frame, p99",
    hitches_per_1000: "Hitches in 1,000",
};

type Formatter = (value: number) => string;

function createChangeLabel(
    { base, change, low, high, judgement }: Change,
    format: Formatter,
): HTMLElement {
    const amount =
        base > 0 ? formatSigned(change / base, formatPercent) : formatSigned(change, format);
    const title = `${formatSigned(low, format)} to ${formatSigned(high, format)}, with 95% confidence`;
    const suffix = judgement === "same" ? "" : ` ${judgement}`;
    return createElement(`span.${judgement}`, { title }, amount + suffix);
}

function createChangeColumns<Row>(getChange: (row: Row) => [Change, Formatter]): Column<Row>[] {
    const makeCellFormatter = (name: "base" | "new") => (row: Row) =>
        getChange(row)[1](getChange(row)[0][name]);
    return [
        { title: "Before", cell: makeCellFormatter("base") },
        { title: "Now", cell: makeCellFormatter("new") },
        { title: "Change", cell: (row) => createChangeLabel(...getChange(row)) },
    ];
}

function formatCallCounts({ presence, base_count, new_count }: ZoneChange): string {
    const counts = new Set(
        [base_count, new_count].map((n) =>
            formatCount(n < 1 ? Number(n.toPrecision(1)) : Math.round(n * 10) / 10),
        ),
    );
    return presence === "both" ? [...counts].join(" → ") : presence;
}

function createContent({
    comparison,
    baseline_fault,
    capture_fault,
}: QueryResponse<"comparison">): Child[] {
    const warnings = [
        baseline_fault && `${state.capture.baseline}: ${baseline_fault}`,
        !state.capture.live && capture_fault,
        ...comparison.machine_differences.map(
            ({ property, base, other }) => `The ${property} differs: ${base}, and now ${other}.`,
        ),
    ];
    const metrics = createTable<[string, Change]>(
        [
            { title: "", cell: ([name]) => METRICS[name] ?? name },
            ...createChangeColumns<[string, Change]>(([name, change]) => [
                change,
                name.endsWith("_ns")
                    ? formatDuration
                    : (value) => formatCount(Math.round(value * 10) / 10),
            ]),
        ],
        Object.entries(comparison.metrics),
    );
    const zones = createTable<ZoneChange>(
        [
            { title: "", cell: createZoneLink },
            ...createChangeColumns<ZoneChange>((zone) => [zone.self_ns, formatDuration]),
            { title: "Calls", cell: formatCallCounts },
        ],
        comparison.zones
            .filter(({ name }) => containsIgnoringCase(name, state.search))
            .slice(0, MAX_ROWS),
    );
    const verdict = comparison.regression
        ? createElement("span.worse", "Regression")
        : "No regression";
    const unclear = Object.values(comparison.metrics).some((item) => item.judgement === "unclear");
    const noiseWarning = "Some metrics increased, but within the noise. Record a longer run.";
    return [
        createColumn(
            verdict,
            unclear && !comparison.regression && createElement("p.warning", noiseWarning),
            comparison.per === "frame" && metrics,
            ...warnings.map((text) => text && createElement("p.warning", text)),
        ),
        createElement(
            "div.column.wide",
            createElement("h2", `Self time per ${comparison.per}`),
            zones,
        ),
    ];
}

export class ComparePanel implements Panel {
    readonly title = "Compare";
    readonly tools = createElement("div.tools");
    readonly element = createElement("div.columns");
    private readonly fileInput = createElement("input", {
        type: "file",
        accept: ".zoe",
        change: () => this.uploadBaseline(),
    }) as HTMLInputElement;
    private readonly hasChanged = createChangeDetector();

    paint(): void {
        const { baseline } = state.capture;
        const result = baseline || source.embedded ? watchQuery("comparison", {}, 5000) : undefined;
        if (!this.hasChanged(result, baseline, state.search, getTheme())) {
            return;
        }
        const createFileButton = (label: string) =>
            createButton(label, () => this.fileInput.click());
        setChildren(
            this.tools,
            baseline && createElement("b", `Against ${baseline}`),
            baseline && createFileButton("Change…"),
        );
        if (result) {
            setChildren(
                this.element,
                ...(result.value ? createContent(result.value) : [createResultStatus(result)]),
            );
        } else {
            const placeholder = createPlaceholder(
                "Did it get slower?",
                "Compare with an earlier capture.",
            );
            placeholder.append(createFileButton("Choose a capture…"));
            setChildren(this.element, placeholder);
        }
    }

    private uploadBaseline(): void {
        const file = this.fileInput.files?.[0];
        if (file) {
            showToast(`Comparing with ${file.name}…`);
            reportFailure(source.sendCommand("baseline", { name: file.name }, file));
            this.fileInput.value = "";
        }
    }
}
