import * as grpc from "@grpc/grpc-js";
import { EngineClient } from "@pulumi/pulumi/proto/engine_grpc_pb";
import { LogRequest, LogSeverity } from "@pulumi/pulumi/proto/engine_pb";

/** Shows a plugin's progress beside a resource, in order. The lines are left out of the closing diagnostics. */
export class StatusLine {
  private readonly engine: EngineClient;
  private sent: Promise<unknown> = Promise.resolve();

  constructor(engineAddress: string) {
    this.engine = new EngineClient(engineAddress, grpc.credentials.createInsecure());
  }

  show(urn: string, line: string): void {
    const request = new LogRequest().setSeverity(LogSeverity.INFO).setUrn(urn).setMessage(line).setEphemeral(true);
    this.sent = this.sent.then(() => new Promise((resolve) => this.engine.log(request, resolve)));
  }

  async flush(): Promise<void> {
    await this.sent;
  }
}
