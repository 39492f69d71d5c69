// Gives a person at a browser the keys that an agent has.
import KeyTable from "./novnc/core/input/keysym.js";
import keysyms from "./novnc/core/input/keysymdef.js";

const IS_MAC = /mac/i.test(navigator.platform);
const NAMED = { Ctrl: KeyTable.XK_Control_L, Alt: KeyTable.XK_Alt_L, Tab: KeyTable.XK_Tab, F4: KeyTable.XK_F4 };
const IS_DOWN = {
  Shift: (event) => event.shiftKey,
  Control: (event) => event.ctrlKey || (IS_MAC && event.metaKey),
  Alt: (event) => event.altKey,
  Meta: (event) => event.metaKey,
};

// The modifiers that the desktop takes to be down: key position to key.
const held = new Map();

function pretend(canvas, type, code, key) {
  canvas.dispatchEvent(new KeyboardEvent(type, { code, key, cancelable: true }));
}

function release(canvas, shouldGo) {
  for (const [code, key] of held) if (shouldGo(key)) pretend(canvas, "keyup", code, key);
}

export function mendKeys(screen) {
  const listen = (types, handle) => types.forEach((type) => screen.addEventListener(type, handle, true));

  // A system shortcut, such as a Mac's screenshot, swallows the release of its modifiers.
  listen(["keydown", "mousedown", "mousemove", "wheel"], (event) => {
    if (event.isTrusted) release(event.target, (key) => !IS_DOWN[key](event));
  });
  listen(["blur"], (event) => release(event.target, () => true));
  listen(["keydown", "keyup"], (event) => {
    if (IS_MAC && event.key === "Meta") {
      event.stopPropagation();
      pretend(event.target, event.type, event.code, "Control");
    } else if (event.type === "keyup") {
      held.delete(event.code);
    } else if (event.key in IS_DOWN) {
      held.set(event.code, event.key);
    }
  });
}

// For shortcuts that the browser or the system keeps for itself, like "Ctrl+W".
export function press(desktop, shortcut) {
  const keys = shortcut.split("+").map((name) => NAMED[name] ?? name.toLowerCase().codePointAt(0));
  for (const key of keys) desktop.sendKey(key, null, true);
  for (const key of keys.reverse()) desktop.sendKey(key, null, false);
}

export function type(desktop, text) {
  for (const character of text) desktop.sendKey(keysyms.lookup(character.codePointAt(0)), null);
}
