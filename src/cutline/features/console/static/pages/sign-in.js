import { post } from "../api.js";
import { h } from "../dom.js";
import { field, form, input, submit } from "../forms.js";

export function signInPage(onSignedIn, notice) {
  async function signIn({ key }) {
    await post("/console/session", { key });
    await onSignedIn();
  }

  return h("main.centred", h("div.card",
    h("h1.brand", h("img", { src: "/console/mark.svg", alt: "" }), "Cutline"),
    notice && h("p.note", { role: "status" }, notice),
    form(signIn,
      field("API key", input("key", { type: "password", required: true, autocomplete: "current-password" }),
        ["The server prints one at its first start. ", h("code", "cutline keys create"), " makes more."]),
      submit("Sign in"))));
}
