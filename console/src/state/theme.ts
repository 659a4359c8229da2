export const themes = ["system", "light", "dark"];

export const storedTheme = () => localStorage.getItem("theme") ?? "system";

export function applyTheme(theme: string) {
  localStorage.setItem("theme", theme);
  document.documentElement.dataset.theme = theme;
}
