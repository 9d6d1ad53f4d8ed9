// The source of query responses: the server of `zoe view`, or the data embedded in an export.
import { containsIgnoringCase } from "../format";
import type { QueryResponse, Command, Params, Pending, Queries, QueryName } from "./queries";

export interface Source {
    readonly embedded: boolean;
    /** Whether the query is known, synchronously, to need the server. */
    isUnavailable<N extends QueryName>(name: N, params: Params<N>): boolean;
    /** Resolves to null if the query needs the server. */
    sendQuery<N extends QueryName>(
        name: N,
        params: Params<N>,
    ): Promise<QueryResponse<N> | Pending | null>;
    sendCommand(name: Command, params: Record<string, string>, body?: Blob): Promise<unknown>;
    readonly downloadUrl: string;
}

/** The key does not depend on the order of `params`. */
export function makeQueryKey(name: string, params: object): string {
    const definedParams = Object.entries(params).filter(([, value]) => value !== undefined);
    const search = new URLSearchParams(definedParams.map(([key, value]) => [key, String(value)]));
    search.sort();
    return `${name}?${search.toString()}`;
}

function createServerSource(): Source {
    const token = new URLSearchParams(location.search).get("token") ?? "";
    async function fetchJson(name: string, params: object, init: RequestInit): Promise<unknown> {
        let body: { error?: string };
        try {
            const response = await fetch(`/api/${makeQueryKey(name, { ...params, token })}`, init);
            body = (await response.json()) as { error?: string };
        } catch {
            throw new Error("zoe view has stopped, or cannot be reached.");
        }
        if (body.error !== undefined) {
            throw new Error(body.error);
        }
        return body;
    }
    return {
        embedded: false,
        isUnavailable: () => false,
        downloadUrl: `/capture.zoe?token=${encodeURIComponent(token)}`,
        sendQuery: async (name, params) =>
            (await fetchJson(name, params, {})) as QueryResponse<typeof name>,
        sendCommand: (name, params, body) => fetchJson(name, params, { method: "POST", body }),
    };
}

async function decompressResponse(element: Element): Promise<unknown> {
    const bytes = Uint8Array.from(atob(element.textContent), (character) =>
        character.charCodeAt(0),
    );
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new Response(stream).json();
}

function createEmbeddedSource(elements: Element[]): Source {
    const results = new Map<string, Element>();
    for (const element of elements) {
        const [name = "", search] = (element.getAttribute("data-key") ?? "").split("?");
        results.set(makeQueryKey(name, Object.fromEntries(new URLSearchParams(search))), element);
    }
    async function findResponse<N extends QueryName>(name: N, params: Partial<Params<N>>) {
        const element = results.get(makeQueryKey(name, params));
        return element ? ((await decompressResponse(element)) as QueryResponse<N>) : null;
    }
    // An export embeds these two lists in full, so they are filtered and paged here.
    const listQueries: {
        [N in QueryName]?: (params: Params<N>) => Promise<QueryResponse<N> | null>;
    } = {
        async messages({ text = "", from = 0 }: Queries["messages"]["params"]) {
            const all = await findResponse("messages", {});
            const matches = all?.messages.filter(
                (item) => item.time >= from && containsIgnoringCase(item.text, text),
            );
            return matches ? { messages: matches.slice(0, 200), next: matches[200]?.time } : null;
        },
        async slow({ track, after, before }: Queries["slow"]["params"]) {
            const all = (await findResponse("slow", { track }))?.frames ?? [];
            const matches = all.filter(([n]) => n > (after ?? -1) && n < (before ?? Infinity));
            return { frames: before === undefined ? matches.slice(0, 1) : matches.slice(-1) };
        },
    };
    return {
        embedded: true,
        isUnavailable: (name, params) =>
            !(name in listQueries) && !results.has(makeQueryKey(name, params)),
        downloadUrl: "",
        sendQuery: (name, params) => listQueries[name]?.(params) ?? findResponse(name, params),
        sendCommand: () =>
            Promise.reject(
                new Error("An export cannot run this command. Open the capture with zoe view."),
            ),
    };
}

const embedded = [...document.querySelectorAll("script[data-key]")];
export const source = embedded.length > 0 ? createEmbeddedSource(embedded) : createServerSource();
