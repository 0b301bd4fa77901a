import { mkdirSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { administrator, LocalAwsAddress } from "../local-aws/clients";
import { EngineTools, systemFolders } from "../tools";
import { installPlugins } from "./plugins";

/**
 * Prepares a home, a state backend and the plugins in `folder`, and returns the CLI's whole environment.
 * Nothing is inherited: the user's AWS and Pulumi settings, files and credentials are out of its sight.
 */
export function prepareEnvironment(folder: string, aws: LocalAwsAddress, tools: EngineTools): Record<string, string> {
  const [home, state] = ["home", "state"].map((name) => path.join(folder, name));
  for (const needed of [home, state]) mkdirSync(needed, { recursive: true });
  const pulumiHome = path.join(home, ".pulumi");
  const providers = Object.entries(tools.terraformProviders);
  return {
    PATH: [path.dirname(process.execPath), ...systemFolders].join(":"),
    HOME: home,
    // By default it lies in /tmp, where another user may own it.
    TS_NODE_CACHE_DIRECTORY: `${home}/ts-node`,
    USER: "lab",

    PULUMI_HOME: pulumiHome,
    PULUMI_BACKEND_URL: pathToFileURL(state).href,
    PULUMI_CONFIG_PASSPHRASE: "lab",
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    // Allows --event-log.
    PULUMI_DEBUG_COMMANDS: "true",
    // Checking types against the AWS SDK would add seconds to every command.
    PULUMI_NODEJS_TRANSPILE_ONLY: "true",

    AWS_ENDPOINT_URL: aws.endpoint,
    AWS_REGION: aws.region,
    AWS_ACCESS_KEY_ID: administrator.accessKeyId,
    AWS_SECRET_ACCESS_KEY: administrator.secretAccessKey,
    AWS_EC2_METADATA_DISABLED: "true",
    // Whatever the CLI or a provider still addresses to the internet ends here.
    HTTP_PROXY: aws.endpoint,
    HTTPS_PROXY: aws.endpoint,

    // The providers put their sockets here; it goes away with local AWS.
    PLUGIN_UNIX_SOCKET_DIR: path.dirname(aws.socketPath),
    ...Object.fromEntries(providers.map(([name, file]) => [`LAB_TERRAFORM_PROVIDER_${name.toUpperCase()}`, file])),
    ...installPlugins(pulumiHome),
  };
}
