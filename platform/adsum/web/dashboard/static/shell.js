// The frame: the menu, and the view that the address names.

import { applyTheme, signIn, signOut, storedToken } from "/sign-in/session.js";
import { fill, h } from "./ui/dom.js";
import { get } from "./ui/http.js";
import { icon } from "./ui/icons.js";
import { button, empty, notice, toast } from "./ui/widgets.js";
import { invite } from "./views/invite.js";

function loadStyle(href, signal) {
  return new Promise((resolve) => {
    const link = h("link", { rel: "stylesheet", href, onload: resolve, onerror: resolve });
    document.head.append(link);
    signal?.addEventListener("abort", () => link.remove());
  });
}

function viewOfPage(page) {
  async function show(view) {
    if (!page.script) return invite(view, page);
    await signIn(storedToken()); // a platform that has restarted knows no cookie
    view.signal.throwIfAborted();
    const style = page.style && loadStyle(page.style, view.signal);
    const [module] = await Promise.all([import(page.script), style]);
    view.signal.throwIfAborted();
    await module.default(view);
  }
  return {
    path: `page/${page.name}`,
    title: page.title,
    icon: page.script ? "page" : "person",
    show,
  };
}

function switchTheme() {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  applyTheme((document.documentElement.dataset.theme ?? preferred) === "dark" ? "light" : "dark");
}

function sidebar(me, nav) {
  const tool = (name, label, onClick) =>
    button(icon(name), onClick, { class: "quiet", "aria-label": label, title: label });
  const logo = h("img", { src: "/sign-in/icon.svg", alt: "", width: 32, height: 32 });
  const place = me.operator ? `${me.platform} · ${me.node}` : me.platform;
  return h(
    "header.side",
    h("div.brand", logo, h("div", h("strong", "Adsum"), h("small", place))),
    nav,
    h(
      "div.account",
      h("span.fine", me.name),
      tool("theme", "Switch between light and dark", switchTheme),
      tool("leave", "Sign out", signOut),
    ),
  );
}

function menu(own, pages) {
  const link = (view) =>
    h("a", { href: `#/${view.path}` }, icon(view.icon ?? view.path), view.title);
  const listed = own.filter((view) => !view.under);
  const rule = listed.length > 0 && pages.length > 0 && h("hr");
  return h("nav", { "aria-label": "Views" }, listed.map(link), rule, pages.map(link));
}

function report(error) {
  if (error && error.name !== "AbortError") toast(error.message ?? String(error), "bad");
}

const NO_PAGE = {
  title: "Welcome",
  show: ({ root }) =>
    root.append(
      empty(
        "Nothing to show yet",
        "This platform has no page for participants. Ask its operator to install one.",
      ),
    ),
};

async function start() {
  const { pages, ...me } = await get("/api/session");
  const styled = me.operator && loadStyle("/static/views/views.css");
  const own = me.operator ? (await import("./views/index.js")).VIEWS : [];
  await styled;
  const added = pages.map(viewOfPage);
  const views = [...own, ...added];
  const [nav, main] = [menu(own, added), h("main.stack")];
  const offline = h(
    "p.notice.warn.offline",
    { role: "status", hidden: true },
    "The platform cannot be reached.",
  );
  const skip = button("Skip to the content", () => main.querySelector("h1").focus(), {
    class: "skip",
  });
  document.body.prepend(skip, sidebar(me, nav), main, offline);
  addEventListener("reachable", (event) => {
    offline.hidden = event.detail;
  });

  let leaving;
  async function route(event) {
    leaving?.abort();
    leaving = new AbortController();
    for (const open of document.querySelectorAll("dialog")) open.close();
    const [, path, search] = location.hash.match(/^#?\/?([^?]*)(.*)$/s);
    const view = views.find((one) => one.path === path) ?? views[0] ?? NO_PAGE;
    const heading = h("h1", { tabindex: -1 }, view.title);
    const [tools, root] = [h("div.row"), h("div.stack")];
    fill(main, h("header.row.spread", heading, tools), root);
    document.title = `${view.title} · Adsum`;
    for (const link of nav.querySelectorAll("a")) {
      link.ariaCurrent = link.hash === `#/${view.under ?? view.path}` ? "page" : null;
      if (link.ariaCurrent) link.scrollIntoView({ block: "nearest", inline: "center" });
    }
    if (event) heading.focus();
    try {
      await view.show({
        root,
        tools,
        heading,
        me,
        signal: leaving.signal,
        params: new URLSearchParams(search),
      });
    } catch (error) {
      if (error.name !== "AbortError") root.append(notice(error.message, "bad"));
    }
  }
  addEventListener("hashchange", route);
  await route();
}

addEventListener("error", (event) => report(event.error));
addEventListener("unhandledrejection", (event) => {
  if (event.reason?.name === "AbortError") event.preventDefault();
  report(event.reason);
});
applyTheme();
await start();
