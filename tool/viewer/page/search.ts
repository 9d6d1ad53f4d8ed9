// The search box. It dims the zones that do not match, and lists the names that do.
import { reportFailure, goToFrameNumber, goToNextCall, selectZoneKey } from "./actions";
import type { ZoneKey } from "./data/queries";
import { createElement, createSearchField, setChildren, createSwatch } from "./dom";
import { containsIgnoringCase, formatDuration, formatPlural } from "./format";
import { watchProfile } from "./panels/panel";
import { createChangeDetector, redraw, state, findTrack } from "./state";
import { getZoneColor } from "./theme";
import type { Timeline } from "./timeline/timeline";

const MAX_SUGGESTIONS = 10;

interface Suggestion {
    label: string;
    detail: string;
    color?: string;
    accept: () => void;
}

function createZoneSuggestion({ kind, name }: ZoneKey, detail: string): Suggestion {
    const accept = () => {
        selectZoneKey({ kind, name });
        state.search = name;
        reportFailure(goToNextCall(1));
    };
    return {
        label: name,
        detail: kind === "gpu" ? `GPU  ${detail}` : detail,
        color: getZoneColor(name),
        accept,
    };
}

export class Search {
    readonly input = createSearchField("Search zones, or a frame number", (text) => {
        state.search = text;
        this.isOpen = true;
        this.selectedIndex = 0;
        redraw();
    });
    private readonly list = createElement("div.suggestions", {
        role: "listbox",
        id: "suggestions",
        hidden: true,
    });
    readonly element = createElement("div.search", this.input, this.list);
    private suggestions: Suggestion[] = [];
    private selectedIndex = 0;
    private isOpen = false;
    private readonly hasChanged = createChangeDetector();

    constructor(private readonly timeline: Timeline) {
        this.input.setAttribute("role", "combobox");
        this.input.setAttribute("aria-controls", "suggestions");
        this.input.addEventListener("keydown", (event) => this.onKey(event));
        this.input.addEventListener("blur", () => {
            this.isOpen = false;
            redraw();
        });
    }

    paint(): void {
        const isOpen = this.isOpen && state.search !== "";
        const profile = isOpen ? watchProfile(null, state.search) : undefined;
        if (!this.hasChanged(isOpen, profile, state.search, this.selectedIndex)) {
            return;
        }
        this.input.value = state.search;
        this.input.setAttribute("aria-expanded", String(isOpen));
        this.list.hidden = !isOpen;
        this.suggestions = isOpen ? this.findSuggestions() : [];
        const createOption = ({ label, detail, color }: Suggestion, index: number) =>
            createElement(
                "div.line",
                {
                    role: "option",
                    "aria-selected": String(index === this.selectedIndex),
                    pointerdown: () => this.acceptSuggestion(index),
                },
                createElement(
                    "span.named.grow",
                    color && createSwatch(color),
                    createElement("span", label),
                ),
                createElement("span.hint", detail),
            );
        const noMatchText = this.suggestions.length === 0 && "No zone name matches.";
        const hint = profile?.value ? noMatchText : "Still reading the names…";
        setChildren(
            this.list,
            ...this.suggestions.map(createOption),
            hint && createElement("p.hint", hint),
        );
    }

    /** Names in the view are included, since the profile may still be loading. */
    private findSuggestions(): Suggestion[] {
        const { search } = state;
        const rows = watchProfile(null, state.search).value?.zones ?? [];
        const suggestions = rows
            .filter(({ name }) => containsIgnoringCase(name, search))
            .map((row) =>
                createZoneSuggestion(
                    row,
                    `${formatPlural(row.count, "call")}, ${formatDuration(row.total_ns)}`,
                ),
            );
        for (const kind of this.timeline.getZoneKeysInView()) {
            if (
                containsIgnoringCase(kind.name, search) &&
                !suggestions.some(({ label }) => label === kind.name)
            ) {
                suggestions.push(createZoneSuggestion(kind, "in view"));
            }
        }
        suggestions.sort((a, b) => Number(b.label === search) - Number(a.label === search));
        if (/^\d+$/.test(search) && findTrack(state.frameTrack)) {
            const accept = () => {
                state.search = "";
                reportFailure(goToFrameNumber(Number(search)));
            };
            suggestions.unshift({ label: `Go to frame ${search}`, detail: "", accept });
        }
        return suggestions.slice(0, MAX_SUGGESTIONS);
    }

    private acceptSuggestion(index: number): void {
        this.findSuggestions()[index]?.accept();
        this.timeline.focus();
    }

    private onKey(event: KeyboardEvent): void {
        const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
        if (step && this.suggestions.length > 0) {
            event.preventDefault();
            this.selectedIndex =
                (this.selectedIndex + step + this.suggestions.length) % this.suggestions.length;
        } else if (event.key === "Enter" && state.search) {
            this.acceptSuggestion(this.selectedIndex);
        }
        redraw();
    }
}
