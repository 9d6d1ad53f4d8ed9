// Creates the page's components and the redraw loop.
import { toast } from "./actions";
import { readUrlState, writeUrlState } from "./url_state";
import { watchCapture } from "./data/capture";
import { createElement } from "./dom";
import { Header } from "./header";
import { help } from "./help";
import { addKeyListeners } from "./keys";
import { StartScreen } from "./start_screen";
import { Dock } from "./panels/dock";
import { Search } from "./search";
import { addRedrawCallback, redraw, state } from "./state";
import { Strip } from "./strip";
import { applyTheme } from "./theme";
import { Timeline } from "./timeline/timeline";
import { tooltip } from "./tooltip";

const strip = new Strip();
const timeline = new Timeline();
const dock = new Dock(timeline);
const search = new Search(timeline);
const header = new Header(search.element);
const startScreen = new StartScreen();
const main = createElement("main", { hidden: true }, strip.element, timeline.element, dock.element);
document.body.append(
    header.element,
    header.notices,
    startScreen.element,
    main,
    tooltip,
    toast,
    help,
);

addKeyListeners(timeline, search.input);
addRedrawCallback(() => {
    header.paint();
    main.hidden = startScreen.paint();
    if (!main.hidden) {
        timeline.paint();
        strip.paint();
        dock.paint();
        search.paint();
        writeUrlState();
    }
});
addEventListener("hashchange", ({ newURL }) => readUrlState(new URL(newURL).hash));
addEventListener("resize", redraw);
matchMedia("(prefers-color-scheme: light)").addEventListener("change", () => {
    applyTheme(state.theme);
    redraw();
});
readUrlState();
void watchCapture();
