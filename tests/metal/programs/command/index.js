const { remote } = require("@pulumi/command");
const pulumi = require("@pulumi/pulumi");

const { stdin, ...args } = new pulumi.Config().requireObject("command");
const command = new remote.Command("command", { ...args, stdin: pulumi.secret(stdin), addPreviousOutputInEnv: false });

exports.stdout = command.stdout;
