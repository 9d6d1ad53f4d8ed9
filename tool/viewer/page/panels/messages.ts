// The program's messages, a page at a time.
import { revealRange } from "../actions";
import { watchQuery } from "../data/cache";
import type { QueryResponse, Message } from "../data/queries";
import { createButton, type Child, createElement, createSearchField, setChildren } from "../dom";
import { formatTimestamp } from "../format";
import { createChangeDetector, redraw, state } from "../state";
import { createResultStatus, createLink, createPlaceholder, type Panel } from "./panel";

const LEVELS = ["debug", "info", "warning", "error"];

function setStartTime(time: number): void {
    state.messagesFrom = time;
    redraw();
}

function createMessageRow({ time, level, thread, text }: Message): HTMLElement {
    const name = LEVELS[level] ?? "error";
    return createElement(
        `p.message.${name}`,
        createLink(formatTimestamp(time), () => revealRange({ start: time, end: time }, true)),
        createElement("span.level", name),
        createElement("span.thread", { title: thread }, thread),
        createElement("span", text),
    );
}

export class MessagesPanel implements Panel {
    readonly title = "Messages";
    private readonly search = createSearchField("Search messages", () => setStartTime(0));
    readonly tools = createElement(
        "div.tools",
        createButton("From the start", () => setStartTime(0)),
        createButton("From the view", () =>
            setStartTime(Math.max(0, Math.floor(state.view.start))),
        ),
        this.search,
    );
    readonly element = createElement("div.messages");
    private readonly hasChanged = createChangeDetector();
    private readonly pageChanged = createChangeDetector();

    paint(): void {
        const [text, from] = [this.search.value, state.messagesFrom];
        const result = watchQuery("messages", { text, from });
        const page = result.value;
        if (page?.messages.length === 0 && page.next !== undefined) {
            setStartTime(page.next); // The search hit its time limit.
        } else if (this.hasChanged(result, text, from)) {
            setChildren(
                this.element,
                ...(page ? this.createContent(page) : [createResultStatus(result)]),
            );
            if (this.pageChanged(text, from)) {
                this.element.scrollTop = 0;
            }
        }
    }

    private createContent({ messages, next }: QueryResponse<"messages">): Child[] {
        if (!state.capture.tracks.some(({ kind }) => kind === "messages")) {
            return [
                createPlaceholder(
                    "No messages",
                    "Write one with ",
                    createElement("code", "ZOE_MESSAGE"),
                    ".",
                ),
            ];
        }
        if (messages.length === 0) {
            return [
                createPlaceholder(
                    "No messages",
                    this.search.value ? "None matches." : "None is later.",
                ),
            ];
        }
        const nextPageButton =
            next !== undefined && createButton("Later messages", () => setStartTime(next));
        return [
            ...messages.map(createMessageRow),
            nextPageButton && createElement("p", nextPageButton),
        ];
    }
}
