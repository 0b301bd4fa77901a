import * as pulumi from "@pulumi/pulumi";

/** `value`, for resources that must come after `resources`. In a preview it stays as known as it was. */
export function after<T>(resources: pulumi.Resource[], value: pulumi.Output<T>): pulumi.Output<T> {
  return pulumi.all(resources.map((resource) => resource.urn)).apply(() => value);
}

/** For `dependsOn`: holds a resource, or a component with all its children, until these gates and checks pass. */
export function once(...gates: pulumi.Input<unknown>[]): pulumi.Output<pulumi.Resource[]> {
  return pulumi.unsecret(pulumi.all(gates).apply((): pulumi.Resource[] => []));
}
