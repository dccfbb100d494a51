// A classic script, not a module: it must run before the first paint, or the wrong theme flashes.
{
  const STORAGE_KEY = "hearsay:theme";
  const root = document.documentElement;
  const readSystemTheme = () =>
    matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";

  document.addEventListener("click", (event) => {
    if (!event.target.closest("[data-theme-toggle]")) return;
    const theme = (root.dataset.theme || readSystemTheme()) === "dark" ? "light" : "dark";
    // Choosing what the system shows goes back to following the system.
    root.dataset.theme = theme === readSystemTheme() ? "" : theme;
    localStorage.setItem(STORAGE_KEY, root.dataset.theme);
  });

  root.dataset.theme = localStorage.getItem(STORAGE_KEY) ?? "";
}
