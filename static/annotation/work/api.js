// The server, or its stand-in when the owner previews the study.

import { config } from "./dom.js";
import { play } from "./preview.js";
import { request } from "./server.js";

export const call = config.preview ? play : request;
