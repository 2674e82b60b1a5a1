/**
 * Calls a kit that runs in another process. Use it for an edge or a typed client. It also runs in a browser.
 *
 * @module
 */

export { connectKit } from "./src/sources/remote/connect.ts";
export { httpKitCall } from "./src/sources/remote/http-call.ts";
export {
  createRemoteKit,
  type RemoteCall,
  type RemoteKitOptions,
  type RemoteRequest,
} from "./src/sources/remote/remote-kit.ts";
export type { HttpClientOptions } from "./src/sources/remote/request.ts";
export { type KitManifest, KitManifestSchema } from "./src/contract/manifest.ts";
