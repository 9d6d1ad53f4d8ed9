// A table with a row for each zone name in the selection.
import type { ZoneRow } from "../data/analysis";
import type { Profile } from "../data/queries";
import { createButton, type Child, createElement, setChildren } from "../dom";
import {
    formatBytes,
    containsIgnoringCase,
    formatCount,
    formatDuration,
    formatPlural,
} from "../format";
import { createChangeDetector, redraw, state } from "../state";
import { getTheme } from "../theme";
import { createZoneLink } from "./names";
import {
    createResultStatus,
    createPlaceholder,
    type Panel,
    watchProfile,
    createScopeLabel,
    getSelectedScope,
} from "./panel";
import { type Column, createGauge, type SortOrder, sortRows, createTable } from "./table";

const PAGE_ROWS = 100;

type MetricKey = {
    [K in keyof ZoneRow]: ZoneRow[K] extends number | null ? K : never;
}[keyof ZoneRow];

function createMetricColumn(
    title: string,
    name: MetricKey,
    format = formatDuration,
    hint?: string,
): Column<ZoneRow> {
    const cell = (row: ZoneRow) => (row[name] === null ? "" : format(row[name]));
    return { title, hint, cell, getSortKey: (row) => row[name] ?? -1 };
}

function createColumns(rows: ZoneRow[]): Column<ZoneRow>[] {
    const maxSelfNs = Math.max(...rows.map((row) => row.self_ns));
    const allocations = [
        createMetricColumn("Allocations", "allocations", formatCount),
        createMetricColumn("Allocated", "allocated_bytes", formatBytes),
    ];
    const perFrame = state.frame === null && rows.some((row) => row.self_per_frame_ns > 0);
    return [
        { title: "Zone", cell: createZoneLink, getSortKey: (row) => row.name },
        {
            ...createMetricColumn(
                "Self",
                "self_ns",
                formatDuration,
                "Its time, less that of the zones inside it",
            ),
            cell: (row) => createGauge(formatDuration(row.self_ns), row.self_ns / maxSelfNs),
        },
        ...(perFrame ? [createMetricColumn("Self / frame", "self_per_frame_ns")] : []),
        createMetricColumn("Total", "total_ns"),
        createMetricColumn("Calls", "count", formatCount),
        createMetricColumn("Mean", "mean_ns"),
        createMetricColumn("Median", "p50_ns"),
        createMetricColumn("p99", "p99_ns"),
        createMetricColumn("Longest", "max_ns"),
        ...(rows.some((row) => row.allocations > 0) ? allocations : []),
    ];
}

export class StatisticsPanel implements Panel {
    readonly title = "Statistics";
    readonly tools = createElement("div.tools");
    readonly element = createElement("div.sheet");
    private readonly order: SortOrder = { title: "Self", reversed: false };
    private limit = PAGE_ROWS;
    private readonly hasChanged = createChangeDetector();

    paint(): void {
        const result = watchProfile(getSelectedScope(), state.search);
        const { title, reversed } = this.order;
        const { search, range, frame } = state;
        if (
            this.hasChanged(result, range, frame, title, reversed, search, this.limit, getTheme())
        ) {
            setChildren(this.tools, ...createScopeLabel());
            setChildren(
                this.element,
                ...(result.value ? this.createContent(result.value) : [createResultStatus(result)]),
            );
        }
    }

    private createContent({ zones, names, damaged_chunks }: Profile): Child[] {
        const columns = createColumns(zones);
        const rows = zones.filter((row) => containsIgnoringCase(row.name, state.search));
        if (rows.length === 0) {
            return [
                createPlaceholder(
                    "No zones",
                    state.search ? "None matches the search." : "None ran here.",
                ),
            ];
        }
        const raiseLimit = () => {
            this.limit *= 4;
            redraw();
        };
        const damageText = `${formatPlural(damaged_chunks, "damaged chunk")} could not be read.`;
        const truncationText = `The ${formatCount(names - zones.length)} names with the least self time are left out.`;
        return [
            damaged_chunks > 0 && createElement("p.warning", damageText),
            createTable(
                columns,
                sortRows(rows, columns, this.order).slice(0, this.limit),
                this.order,
            ),
            rows.length > this.limit
                ? createElement("p", createButton("Show more", raiseLimit))
                : names > zones.length && createElement("p.hint", truncationText),
        ];
    }
}
