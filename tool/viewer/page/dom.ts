// Building elements. Strings always become text nodes, so a capture's names are never markup.

export type Child = Node | string | null | undefined | false;
type Attribute = string | number | boolean | undefined | ((event: Event) => unknown);

/** `tag` may include classes, as in "div.row.wide". The attributes may be omitted. One that is a
 * function becomes an event listener. */
export function createElement(
    tag: string,
    first?: Record<string, Attribute> | Child,
    ...children: Child[]
): HTMLElement {
    const hasAttributes = typeof first === "object" && first !== null && !(first instanceof Node);
    const [name = "div", ...classes] = tag.split(".");
    const element = document.createElement(name);
    element.classList.add(...classes);
    for (const [key, value] of Object.entries(hasAttributes ? first : {})) {
        if (typeof value === "function") {
            element.addEventListener(key, value);
        } else if (key === "style" && typeof value === "string") {
            element.style.cssText = value; // The CSP forbids the style attribute.
        } else if (value !== undefined && value !== false) {
            element.setAttribute(key, value === true ? "" : String(value));
        }
    }
    setChildren(element, !hasAttributes && first, ...children);
    return element;
}

/** Replaces the children. The focus moves on to the new element with the same `data-key`. */
export function setChildren(element: HTMLElement, ...children: Child[]): void {
    const focused = document.activeElement;
    const key = element.contains(focused) ? focused?.getAttribute("data-key") : null;
    element.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
    if (key) {
        element.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`)?.focus();
    }
}

export function createButton(
    label: Child,
    click: () => void,
    attributes: Record<string, Attribute> = {},
): HTMLElement {
    const key = typeof label === "string" ? label : attributes.title;
    return createElement(
        "button",
        { type: "button", "data-key": key, click, ...attributes },
        label,
    );
}

export function createSearchField(
    label: string,
    onInput: (value: string) => void,
): HTMLInputElement {
    const element = createElement("input", {
        type: "search",
        placeholder: label,
        "aria-label": label,
        spellcheck: "false",
        autocomplete: "off",
    }) as HTMLInputElement;
    element.addEventListener("input", () => onInput(element.value));
    return element;
}

const ICONS = {
    fold: "M4 6l4 4 4-4",
    back: "M10 4L6 8l4 4",
    forward: "M6 4l4 4-4 4",
    pin: "M5.5 2.5h5M6.5 2.5v4l-2.5 3h8l-2.5-3v-4M8 9.5v4.5",
    theme: "M8 2a6 6 0 100 12A6 6 0 008 2zM8 2v12M10 3v10M12 4.5v7",
    help: "M5.5 6a2.5 2.5 0 114 2c-1 .7-1.5 1-1.5 2.2M8 13v.1",
    logo: "M2 4.5c0-3 12-3 12 0s-12 3-12 0v7c0 3 12 3 12 0v-7M5 8.8v2M8 9.2v2M11 8.8v2",
};

export function createIcon(name: keyof typeof ICONS): Node {
    const namespace = "http://www.w3.org/2000/svg";
    const svg = document.createElementNS(namespace, "svg");
    svg.setAttribute("viewBox", "0 0 16 16");
    svg.setAttribute("aria-hidden", "true");
    svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", ICONS[name]);
    return svg;
}

/** A list of names and values. Pairs with an empty value are omitted. */
export function createPropertyList(...pairs: [string, Child][]): HTMLElement {
    const definedPairs = pairs.filter(([, value]) => value);
    return createElement(
        "dl.properties",
        ...definedPairs.flatMap(([name, value]) => [
            createElement("dt", name),
            createElement("dd", value),
        ]),
    );
}

export function createSwatch(color: string): HTMLElement {
    return createElement("i.swatch", { style: `background:${color}` });
}
