import { App } from "./shell/app.js";
import { applyTheme } from "./shell/theme.js";
import { html, render } from "./ui/html.js";

applyTheme();
render(html`<${App} />`, document.getElementById("console"));
