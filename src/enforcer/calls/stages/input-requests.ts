import { requestsIn, requestsInError } from "../../../protocol/carried-requests.js";
import { answerTo } from "../../../protocol/message.js";
import { INPUT_NOT_ADMITTED, reportRefusal, toAnswer } from "../refusals.js";
import type { Stage } from "../stage.js";

/** What `passthrough` leaves out must not reach the client inside an answer either. */
export const inputRequests: Stage = {
  result(response, call, { server }) {
    const isAdmitted = (method: unknown): boolean => server.isAuditing || server.admits(method);
    if (requestsIn(response.result).every(isAdmitted) && requestsInError(response.error).every(isAdmitted))
      return response;
    reportRefusal(server, call, INPUT_NOT_ADMITTED);
    return answerTo(call.request, toAnswer(INPUT_NOT_ADMITTED, call.request, "protocol"));
  },
};
