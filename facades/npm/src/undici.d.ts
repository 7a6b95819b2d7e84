// The build bundles undici, so that the package has no dependencies.

import * as undici from "undici";

export type EnvHttpProxyAgent = undici.EnvHttpProxyAgent;
export default undici;
