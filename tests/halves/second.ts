import { loadHalf } from "./load.ts";

await loadHalf(1);
