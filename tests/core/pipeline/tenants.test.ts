import { describe } from "#testing";
import { memorySites } from "../../support/sites.ts";
import { tenantCases } from "../../support/tenant-cases.ts";

describe("tenants and callers in memory", () => tenantCases(memorySites("none")));
