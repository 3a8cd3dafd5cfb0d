// What the page remembers about one worker: their token, their last answer and what they have typed.

import { onWrite, read, write } from "./storage.js";

export const memory = {};

function become(remembered) {
  for (const key in memory) delete memory[key];
  Object.assign(memory, remembered);
}

export function remember(changes) {
  // Another tab may have written since this one last heard.
  become({ ...read(), ...changes });
  write("", { ...memory });
}

export function forget() {
  become({});
  write("");
}

become(read());
onWrite(() => become(read()));
