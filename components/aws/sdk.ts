import type * as sdk from "@pulumi/aws";
import { lazySdk } from "../engine/lazy";

export const aws = lazySdk<typeof sdk>("@pulumi/aws");
