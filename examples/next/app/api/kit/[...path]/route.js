import { createHttpFetchHandler } from "@afford/chat-kit/http";
import { kit } from "../../../../lib/kit.js";

const api = createHttpFetchHandler(kit);

export { api as DELETE, api as GET, api as OPTIONS, api as PATCH, api as POST, api as PUT };
