import { main } from "./commands/run.js";
import { dispatch } from "./dispatch.js";

dispatch(() => ({ main }));
