// The list of controls.
import { createButton, createElement } from "./dom";

const SECTIONS: Record<string, [string, string][]> = {
    Move: [
        ["Wheel", "Zoom at the pointer"],
        ["Drag", "Pan and scroll"],
        [
            "Shift+Drag",
            "Select a range and zoom to it; also on the ruler, or with the right button",
        ],
        ["Double-click", "Show everything"],
        ["W S", "Zoom in and out"],
        ["A D", "Pan"],
        ["Shift+Wheel", "Scroll the tracks; also Page Up and Page Down"],
        ["F", "Zoom to the selection"],
        ["Home", "Show everything"],
    ],
    Find: [
        ["N P", "Next and previous slow frame"],
        [", .", "Previous and next frame"],
        ["/", "Search zones, or go to a frame by its number"],
        ["[ ]", "Previous and next zone of the selected name"],
        ["← → ↑ ↓", "Select a neighbour, the parent or a child"],
        ["Esc", "Clear the selection and the search"],
        ["1 … 6", "Choose a panel"],
        ["Space", "Pause or follow a live program"],
        ["T", "Light or dark"],
    ],
};

function createSection([title, rows]: [string, [string, string][]]): HTMLElement {
    const createKeyLabels = (names: string) =>
        names.split(" ").map((name) => (name === "…" ? name : createElement("kbd", name)));
    const pairs = rows.flatMap(([names, text]) => [
        createElement("dt", ...createKeyLabels(names)),
        createElement("dd", text),
    ]);
    return createElement(
        "div",
        createElement("h2", title),
        createElement("dl.properties", ...pairs),
    );
}

export const help = createElement(
    "dialog.help",
    { "aria-label": "Controls", click: (event) => event.target === help && help.close() },
    createElement("div.sections", ...Object.entries(SECTIONS).map(createSection)),
    createElement(
        "p.line",
        createElement(
            "span.hint.grow",
            "The URL stores the view, so it can be reloaded and bookmarked.",
        ),
        createButton("Close", () => help.close()),
    ),
) as HTMLDialogElement;

export function showHelp(): void {
    help.showModal();
}
