// The screen shown when there is no timeline: loading, errors, and the list of running programs.
import { reportFailure } from "./actions";
import type { Program } from "./data/queries";
import { source } from "./data/source";
import { createButton, type Child, createElement, setChildren, createIcon } from "./dom";
import { formatDuration } from "./format";
import { createChangeDetector, redraw, state } from "./state";

const POLL_MS = 1000;

function createProgramRow({ pid, name, build, age, problem }: Program): HTMLElement {
    const attach = () => {
        state.isSelectingProgram = false;
        state.following = true;
        reportFailure(source.sendCommand("attach", { pid: String(pid) }));
        redraw();
    };
    const details = [`process ${pid}`, problem || `running for ${formatDuration(age)}`, build];
    return createElement(
        "li.line",
        createElement(
            "div.grow",
            createElement("b", name),
            createElement("div.hint", details.filter(Boolean).join(" · ")),
        ),
        createButton("Attach", attach, { "data-key": `attach ${pid}`, disabled: problem !== "" }),
    );
}

export class StartScreen {
    private readonly card = createElement("div.card");
    readonly element = createElement("section.start-screen", this.card);
    private programs: Program[] | undefined;
    private polling = false;
    private readonly hasChanged = createChangeDetector();

    /** Returns whether the screen is visible. */
    paint(): boolean {
        const { capture, serverError } = state;
        const isVisible =
            (capture.tracks.length === 0 && !capture.samples) || state.isSelectingProgram;
        this.element.hidden = !isVisible;
        if (isVisible && capture.live && !serverError) {
            this.pollPrograms();
        }
        const { connected, target, problem } = capture.live ?? {};
        const inputs = [
            capture.version > 0,
            serverError,
            this.programs,
            connected,
            target,
            problem,
        ];
        if (isVisible && this.hasChanged(...inputs, state.isSelectingProgram)) {
            setChildren(
                this.card,
                createElement("span.logo", createIcon("logo")),
                ...this.createContent(),
            );
        }
        return isVisible;
    }

    private pollPrograms(): void {
        if (!this.polling) {
            this.polling = true;
            void source
                .sendQuery("programs", {})
                .catch(() => null)
                .then((response) => {
                    this.programs = response && "programs" in response ? response.programs : [];
                    redraw();
                    setTimeout(() => {
                        this.polling = false;
                        redraw();
                    }, POLL_MS);
                });
        }
    }

    private createContent(): Child[] {
        const { live, version } = state.capture;
        const createMessage = (title: string, ...text: Child[]) => [
            createElement("h2", title),
            createElement("p", ...text),
        ];

        if (state.serverError) {
            return createMessage("The capture cannot be loaded", state.serverError);
        }
        if (version === 0 || (live && !this.programs)) {
            return [
                createElement("p", "Opening…"),
                createElement("progress", { "aria-label": "Opening" }),
            ];
        }
        if (!live) {
            return createMessage(
                "This capture is empty",
                "It has no zones, frames, plots or messages.",
            );
        }
        if (live.target && !state.isSelectingProgram && (live.connected || live.problem)) {
            return createMessage(
                `Waiting for ${live.target}`,
                live.problem || "It has recorded nothing yet.",
            );
        }
        if (!this.programs?.length) {
            const instructions = [
                "Start one that uses Zoetrope, or any with ",
                createElement("code", "zoe run -- PROGRAM"),
            ];
            return createMessage(
                "Waiting for a program",
                ...instructions,
                ". For a file, run ",
                createElement("code", "zoe view FILE"),
                ".",
            );
        }
        return [
            createElement("h2", "Choose a program"),
            createElement("ul", ...this.programs.map(createProgramRow)),
        ];
    }
}
