// Tables of metrics. The first column is a name, and takes the remaining width.
import { createButton, type Child, createElement } from "../dom";
import { redraw } from "../state";

export interface Column<Row> {
    title: string;
    hint?: string;
    cell: (row: Row) => Child;
    /** Text sorts in ascending order, and numbers in descending order. */
    getSortKey?: (row: Row) => number | string;
}

export interface SortOrder {
    title: string;
    reversed: boolean;
}

export function sortRows<Row>(rows: Row[], columns: Column<Row>[], order: SortOrder): Row[] {
    const getSortKey = columns.find(({ title }) => title === order.title)?.getSortKey ?? (() => 0);
    const direction = order.reversed ? -1 : 1;
    return [...rows].sort((a, b) => {
        const [left, right] = [getSortKey(a), getSortKey(b)];
        const isText = typeof left === "string";
        return direction * (isText ? left.localeCompare(String(right)) : Number(right) - left);
    });
}

function createHeading<Row>(
    { title, hint, getSortKey }: Column<Row>,
    isFirst: boolean,
    order?: SortOrder,
) {
    if (!order || !getSortKey) {
        return createElement("th", { scope: "col", title: hint }, title);
    }
    const toggleSort = () => {
        order.reversed = order.title === title && !order.reversed;
        order.title = title;
        redraw();
    };
    const sortDirection = isFirst === order.reversed ? "descending" : "ascending";
    const attributes = {
        scope: "col",
        title: hint,
        "aria-sort": order.title === title && sortDirection,
    };
    return createElement("th", attributes, createButton(title, toggleSort));
}

/** With an `order`, the headings are buttons that change it. */
export function createTable<Row>(
    columns: Column<Row>[],
    rows: Row[],
    order?: SortOrder,
): HTMLElement {
    const createRow = (row: Row) =>
        createElement("tr", ...columns.map(({ cell }) => createElement("td", cell(row))));
    return createElement(
        "table",
        createElement(
            "thead",
            createElement("tr", ...columns.map((item, i) => createHeading(item, i === 0, order))),
        ),
        createElement("tbody", ...rows.map(createRow)),
    );
}

/** `text` over a bar that is filled to `fraction`. */
export function createGauge(text: string, fraction: number): HTMLElement {
    const percent = Math.round(Math.min(1, fraction || 0) * 100);
    return createElement("span.gauge", { style: `--fill:${percent}%` }, text);
}
