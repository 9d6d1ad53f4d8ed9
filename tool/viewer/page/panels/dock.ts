// The tabs under the timeline, and the bar that sets their height.
import { openPanel } from "../actions";
import { createButton, createElement, setChildren } from "../dom";
import { clamp } from "../format";
import { createChangeDetector, type PanelName, PANELS, state } from "../state";
import type { Timeline } from "../timeline/timeline";
import { ComparePanel } from "./compare";
import { FlamePanel } from "./flame";
import { FramePanel } from "./frame";
import { MessagesPanel } from "./messages";
import type { Panel } from "./panel";
import { StatisticsPanel } from "./statistics";
import { ZonePanel } from "./zone";

export class Dock {
    private readonly panels: Record<PanelName, Panel>;
    private readonly tabs = createElement("div.tabs", { role: "tablist", "aria-label": "Panels" });
    private readonly tools = createElement("div.grow");
    private readonly body = createElement("div.body", { role: "tabpanel" });
    private readonly resizeHandle = createElement("div.resize-handle", {
        role: "separator",
        tabindex: 0,
        "aria-label": "Height of the panel",
    });
    readonly element = createElement(
        "section.dock",
        this.resizeHandle,
        createElement("div.bar", this.tabs, this.tools),
        this.body,
    );
    private readonly hasChanged = createChangeDetector();

    constructor(timeline: Timeline) {
        this.panels = {
            frame: new FramePanel(),
            zone: new ZonePanel(timeline),
            statistics: new StatisticsPanel(),
            flame: new FlamePanel(),
            messages: new MessagesPanel(),
            compare: new ComparePanel(),
        };
        const { resizeHandle } = this;
        resizeHandle.addEventListener("pointerdown", (event) =>
            resizeHandle.setPointerCapture(event.pointerId),
        );
        resizeHandle.addEventListener("pointermove", (event) => {
            if (resizeHandle.hasPointerCapture(event.pointerId)) {
                this.setHeight(innerHeight - event.clientY);
            }
        });
        resizeHandle.addEventListener("keydown", (event) => {
            const step = { ArrowUp: 40, ArrowDown: -40 }[event.key];
            if (step) {
                event.preventDefault();
                this.setHeight(this.element.offsetHeight + step);
            }
        });
    }

    paint(): void {
        const panel = this.panels[state.panel];
        if (this.hasChanged(panel)) {
            const createTab = (name: PanelName, index: number) =>
                createButton(this.panels[name].title, () => openPanel(name), {
                    role: "tab",
                    title: `Press ${index + 1}`,
                    "aria-selected": String(name === state.panel),
                });
            setChildren(this.tabs, ...PANELS.map(createTab));
            setChildren(this.tools, panel.tools);
            setChildren(this.body, panel.element);
            this.body.setAttribute("aria-label", panel.title);
        }
        panel.paint();
    }

    private setHeight(height: number): void {
        this.element.style.height = `${clamp(height, 35, innerHeight - 220)}px`;
    }
}
