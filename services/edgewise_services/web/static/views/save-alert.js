// The dialog that saves a search as an alert.

import { call } from "../api.js";
import { $, toast } from "../dom.js";
import { link } from "../links.js";

const dialog = $("#alert-dialog");
const form = dialog.querySelector("form");
const problem = form.querySelector(".problem");

/** The time filter stays behind, since an alert is about pictures still to come. */
export function offerAlert({ image, box, mode, source, label, body }) {
  const scope = [
    source.length && `from ${source.join(" or ")}`,
    label.length && `labelled ${label.join(" and ")}`,
  ];
  $("#alert-scope").textContent = ["Each new picture", ...scope, "is checked against this search."]
    .filter(Boolean)
    .join(" ");
  form.reset();
  problem.textContent = "";
  form.onsubmit = async (event) => {
    event.preventDefault();
    const settings = Object.fromEntries(new FormData(form));
    form.elements.save.disabled = true;
    try {
      await call("POST", "alerts", { image, box, mode, source, label, ...settings }, { body });
      dialog.close();
      toast(`“${settings.name}” is saved. Its matches appear under Alerts.`, link("alerts"));
    } catch (error) {
      problem.textContent = error.message;
    }
    form.elements.save.disabled = false;
  };
  dialog.showModal();
}

form.elements.cancel.onclick = () => dialog.close();
