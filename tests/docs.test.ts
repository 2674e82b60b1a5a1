import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "#testing";
import { inRepo } from "./support/processes.ts";

const inFolder = (folder: string) => readdirSync(inRepo(folder)).map((name) => inRepo(`${folder}/${name}`));
const manual = ["tutorial", "guides", "reference"].flatMap((part) => inFolder(`docs/${part}`));
const atRoot = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md"].map((name) => inRepo(name));

const proseOf = (page: string) => readFileSync(page, "utf8").replace(/^(`{3,})[^]*?^\1/gm, "");

function linksOf(page: string) {
  return [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)]
    .map(([, path, anchor]) => ({ file: path ? join(dirname(page), path) : page, anchor }));
}

/** The anchors that GitHub makes of a page's headings. */
function anchorsOf(page: string) {
  return [...proseOf(page).matchAll(/^#+ (.*)/gm)]
    .map(([, heading]) => heading.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-"));
}

describe("the docs", () => {
  it("link only to files and headings that exist", () => {
    const broken = [...atRoot, ...manual].flatMap((page) =>
      linksOf(page)
        .filter(({ file, anchor }) => !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor)))
        .map(({ file, anchor }) => `${page} links to ${file}#${anchor}`)
    );
    expect(broken).toEqual([]);
  });

  it("are all listed in the README", () => {
    const listed = linksOf(inRepo("README.md")).map(({ file }) => file);
    expect(manual.filter((page) => !listed.includes(page))).toEqual([]);
  });
});
