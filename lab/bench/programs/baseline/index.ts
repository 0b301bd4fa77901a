import * as aws from "@pulumi/aws";
import * as random from "@pulumi/random";
import * as tls from "@pulumi/tls";

new aws.s3.Bucket("baseline");
new random.RandomId("baseline", { byteLength: 4 });
export const key = new tls.PrivateKey("baseline", { algorithm: "ECDSA", ecdsaCurve: "P256" }).privateKeyPem;
