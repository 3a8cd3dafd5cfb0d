// The server, or its stand-in when the owner previews the study.

import { config } from "./dom.js";
import * as server from "./server.js";

export const { Refusal, download } = server;
export const { call } = config.preview ? await import("./preview.js") : server;
