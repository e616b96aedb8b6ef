// One remembered thing: it opens to its sources, and is corrected, pinned or deleted where it stands.

import { deletedAfterAsking } from "./deletion.js";
import { fill, h } from "./dom.js";
import { capitalised } from "./format.js";
import { refresh } from "./places.js";
import { sourcesIn } from "./quotes.js";
import { button, form, mayWrite, opening, row, submit, toast } from "./widgets.js";

const isFact = (item) => item.id.startsWith("f_");

/** The fact without its subject, if that is the person. */
export const sentenceOf = (fact) => capitalised(fact.text.replace(/^The user('s)? |\.$/g, ""));

/** Tells of a change that forgetting `id` takes back. */
export function changed(memory, text, id) {
  toast(text, { undo: id && (() => memory.post("forget", { id }).then(refresh)) });
  refresh();
}

/** An item of the brief names only its messages. Its quotes are its fact's, or else in its own text. */
async function sourcesOf(memory, item) {
  if (item.sources.some((source) => source.quote)) return item.sources;
  const [fact] = isFact(item) ? await memory.items("facts", { id: item.id, history: true }) : [];
  const quote = item.text.match(/"([^"[]+)/)?.[1].trim();
  return fact?.sources ?? item.sources.map((id) => ({ message_id: id, quote }));
}

/** `actions` are functions of the memory, the item and a place for a form, such as those below. */
export function remembered(memory, item, actions, summary = item.text) {
  const editor = h("div.editor");
  const line = h("span.line", { dir: "auto" }, summary);
  const body = item.sources ? opening(line, async () => sourcesIn(memory, await sourcesOf(memory, item))) : line;
  const buttons =
    mayWrite() &&
    h(
      "div.actions",
      actions.map((action) => action(memory, item, editor)),
    );
  return h("li.item", body, buttons, editor);
}

/** An action that takes new words. `save` gets them. */
export function rewording(label, prompt, editor, text, save) {
  const open = () => {
    const input = h("input", { name: "text", value: text, required: true, dir: "auto" });
    const close = () => {
      fill(editor);
      opener.focus();
    };
    const buttons = row(submit("Save"), button("Cancel", close));
    fill(
      editor,
      form(
        "inline",
        ({ text: typed }) => save(typed).then(() => fill(editor)),
        h("label.field", h("span", prompt), input),
        buttons,
      ),
    );
    input.addEventListener("keydown", ({ key }) => key === "Escape" && close());
    input.select();
    input.focus();
  };
  const opener = button(label, open, "quiet");
  return opener;
}

/** A large memory takes seconds to make its brief again, so a line that no longer holds goes at once. */
function withdraw(editor) {
  editor?.closest("section")?.querySelector("h2").focus({ preventScroll: true });
  (editor?.closest(".dispute") ?? editor?.closest(".item"))?.remove();
}

/** A pin is a copy. Left behind, it would override the correction. */
async function unpin(memory, item) {
  const copy = (await memory.all("pins")).find(({ key }) => key === item.id);
  if (copy) await memory.post("forget", { id: copy.id });
}

export function correct(memory, item, editor) {
  const save = async (text) => {
    const { id } = await memory.post("correct", { id: item.id, text });
    await unpin(memory, item);
    withdraw(editor);
    changed(memory, "Corrected.", id !== item.id && id);
  };
  return isFact(item)
    ? rewording("Correct", "The right value, or a sentence that gives it", editor, item.value ?? "", save)
    : rewording("Correct", "What it should say", editor, item.text, save);
}

export function pin(memory, item) {
  const action = async () => {
    const { id } = await memory.post("pins", { text: item.subject ? sentenceOf(item) : item.text, key: item.id });
    changed(memory, "Pinned. It now opens every brief.", id);
  };
  return button("Pin", action, "quiet");
}

export function confirm(memory, fact, editor) {
  const action = async () => {
    const { id } = await memory.post("confirm", { id: fact.id });
    if (editor?.closest(".dispute")) withdraw(editor);
    changed(memory, "The conflict is settled.", id);
  };
  return fact.state === "conflicted" && button("This is right", action, "primary");
}

export function forget(memory, item, editor) {
  const action = async () => {
    const line = () => h("p.words", { dir: "auto" }, item.subject ? sentenceOf(item) : item.text);
    if (!(await deletedAfterAsking(memory, "Delete this?", { id: item.id }, line))) return;
    withdraw(editor);
    changed(memory, "Deleted.");
  };
  return button("Delete", action, "quiet");
}
