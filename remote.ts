/**
 * Calls a kit that runs in another process. Use it for an edge or a typed client. It also runs in a browser.
 *
 * @module
 */

export { connectKit } from "./src/remote/connect.ts";
export { httpKitCall } from "./src/remote/http-call.ts";
export {
  createRemoteKit,
  type RemoteCall,
  type RemoteKitOptions,
  type RemoteRequest,
} from "./src/remote/remote-kit.ts";
export type { HttpClientOptions } from "./src/remote/request.ts";
export { type KitManifest, KitManifestSchema } from "./src/core/contract/manifest.ts";
