import assert from "node:assert/strict";
import { Stack } from "../../lab/engine";
import { scratchFolder, startAws } from "../engine/support/cluster";
import { missing, recordOf, RELEASES } from "../unit/support/releases";
import { fromTarball } from "./support/project";

const CLUSTER = "pulumi-lokomotive:index:LokomotiveCluster";

const typeOf = ({ type, $ref, items, additionalProperties: values }) =>
  $ref ?? (items ? `${typeOf(items)}[]` : values ? `map of ${typeOf(values)}` : type);

/** What a program in another language may rely on, one promise a line. */
function promisesOf({ resources, types }): string[] {
  return Object.entries({ ...resources, ...types }).flatMap(([token, entry]) => [
    ...["inputProperties", "properties"].flatMap((side) =>
      Object.entries(entry[side] ?? {}).map(([name, property]) => `${token} has ${side}.${name}: ${typeOf(property)}`),
    ),
    ...(entry.enum ?? []).map(({ value }) => `${token} allows ${value}`),
  ]);
}

/** The arguments that a program written against `then` does not know it must give. */
function newlyRequired(then, now): string[] {
  const required = ({ resources, types }, token) =>
    token in resources ? (resources[token].requiredInputs ?? []) : (types[token]?.required ?? []);
  return Object.keys({ ...then.resources, ...then.types })
    .filter((token) => token in then.resources || token.endsWith("Args"))
    .flatMap((token) =>
      required(now, token)
        .filter((name) => !required(then, token).includes(name))
        .map((name) => `${token}.${name}`),
    );
}

describe("`pulumi package get-schema` of the installed package @ci", () => {
  let schema;
  before(async () => {
    const project = await fromTarball();
    const stack = await Stack.create({
      aws: await startAws(),
      folder: scratchFolder(),
      project: project.writeProgram("commonjs"),
    });
    schema = JSON.parse((await stack.run(["package", "get-schema", `${project.installed}/`])).stdout);
  });

  it("describes every argument and output", () => {
    const { resources, types } = schema;
    assert.deepEqual(resources[CLUSTER].requiredInputs, ["kubernetesVersion"]);
    const undescribed = Object.entries({ ...resources, ...types }).flatMap(([token, { inputProperties, properties }]) =>
      [...Object.entries(inputProperties ?? {}), ...Object.entries(properties ?? {})]
        .filter(([, { description }]) => !description)
        .map(([name]) => `${token}.${name}`),
    );
    assert.deepEqual(undescribed, []);
  });

  for (const release of RELEASES) {
    it(`keeps every name and type of ${release}, and requires nothing new`, () => {
      const then = recordOf(release, "schema");
      assert.deepEqual(missing(promisesOf(then), promisesOf(schema)), []);
      assert.deepEqual(newlyRequired(then, schema), []);
    });
  }

  it("would show an argument that is gone, and one that has become required", () => {
    const later = structuredClone(schema);
    delete later.resources[CLUSTER].inputProperties.clusterName;
    later.resources[CLUSTER].requiredInputs.push("aws");
    assert.deepEqual(missing(promisesOf(schema), promisesOf(later)), [
      `${CLUSTER} has inputProperties.clusterName: string`,
    ]);
    assert.deepEqual(newlyRequired(schema, later), [`${CLUSTER}.aws`]);
  });
});
