import { main } from "./commands/check.js";
import { dispatch } from "./dispatch.js";

dispatch(() => ({ main }));
