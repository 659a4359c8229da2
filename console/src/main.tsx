import { render } from "preact";
import { LocationProvider } from "preact-iso";
import { App } from "./App";
import { applyTheme, storedTheme } from "./state/theme";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/components.css";
import "./styles/forms.css";
import "./styles/overview.css";
import "./styles/exchanges.css";

applyTheme(storedTheme());
render(
  <LocationProvider>
    <App />
  </LocationProvider>,
  document.body,
);
