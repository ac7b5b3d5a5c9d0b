// Builds elements. A string always becomes a text node, so nothing that a user wrote can be markup.

export function h(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  if (classes.length) element.classList.add(...classes);
  if (!isAttributes(attributes)) return fill(element, attributes, children);
  for (const [key, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    // Through the object model, since the page's policy allows no style attributes.
    else if (key === "style") for (const pair of Object.entries(value)) element.style.setProperty(...pair);
    else element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, children);
}

// Replaces an element's children. Nulls, false and empty strings are left out, for `condition && child`.
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

// As `fill`, but the keyboard stays where it was.
export function refill(element, ...children) {
  const name = (control) => `${control.tagName} ${control.getAttribute("href")} ${control.textContent}`;
  const focused = element.contains(document.activeElement) && name(document.activeElement);
  fill(element, children);
  if (!focused) return;
  const controls = [...element.querySelectorAll("a, button, summary")];
  controls.find((control) => name(control) === focused)?.focus({ preventScroll: true });
}

function isAttributes(value) {
  return value != null && Object.getPrototypeOf(value) === Object.prototype;
}
