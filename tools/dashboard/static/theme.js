// Not a module: it must run before the first paint.

{
  const system = matchMedia("(prefers-color-scheme: dark)");
  let theme = "system";
  const apply = () => {
    document.documentElement.classList.toggle("dark", theme === "system" ? system.matches : theme === "dark");
  };

  system.addEventListener("change", apply);
  addEventListener("DOMContentLoaded", () => {
    const menu = document.getElementById("theme");
    menu.value = theme;
    menu.addEventListener("change", () => {
      theme = menu.value;
      apply();
      localStorage.setItem("theme", theme);
    });
  });
  apply(); // first, since a browser may forbid storage
  theme = localStorage.getItem("theme") ?? theme;
  apply();
}
