"""All that lab/cloud needs to know, in one answer (see its state.ts). AWS's own API would take a dozen calls."""

from moto.autoscaling.models import autoscaling_backends
from moto.core import DEFAULT_ACCOUNT_ID
from moto.ec2.models import ec2_backends
from moto.elbv2.models import elbv2_backends

import lab_api

ENDS_CONNECTIONS = "target_health_state.unhealthy.connection_termination.enabled"


@lab_api.control("cloud-state")
def cloud_state(request) -> dict:
    services = (ec2_backends, elbv2_backends, autoscaling_backends)
    ec2, elb, auto_scaling = (backends[DEFAULT_ACCOUNT_ID][request["region"]] for backends in services)
    members = auto_scaling.describe_auto_scaling_instances([])
    lifecycle = {member.instance_id: member.lifecycle_state for member in members}
    instances = [instance for instance in ec2.all_instances() if instance.state != "terminated"]
    return {
        "instances": [describe_instance(ec2, instance, lifecycle.get(instance.id)) for instance in instances],
        "volumes": [
            {"id": volume.id, "instanceId": volume.attachment.instance.id if volume.attachment else None}
            for volume in ec2.volumes.values()
            # A disk that comes and goes with its instance is the machine's root disk.
            if not (volume.attachment and volume.attachment.device == volume.attachment.instance.root_device_name)
        ],
        "securityGroups": {
            group.id: {"ingress": describe_rules(group.ingress_rules), "egress": describe_rules(group.egress_rules)}
            for groups in ec2.groups.values()
            for group in groups.values()
        },
        "balancers": [describe_balancer(ec2, elb, balancer) for balancer in elb.load_balancers.values()],
    }


def describe_instance(ec2, instance, lifecycle_state) -> dict:
    interface = instance.nics[0]
    profiles = [
        association.iam_instance_profile
        for association in ec2.iam_instance_profile_associations.values()
        if association.instance.id == instance.id
    ]
    return {
        "id": instance.id,
        "type": instance.instance_type,
        "zone": interface.subnet.availability_zone,
        "isRunning": instance.state == "running",
        "stops": instance.stops,
        "tags": {tag["key"]: str(tag["value"]) for tag in instance.get_tags()},
        "address": f"{interface.private_ip_address}/{interface.subnet.cidr.prefixlen}",
        "internetAddress": internet_address(ec2, interface),
        "securityGroups": sorted(group.id for group in interface.group_set),
        "userData": str(instance.user_data or ""),
        "profile": profiles[0].name if profiles else None,
        "metadataHopLimit": instance.metadata_options.http_put_response_hop_limit,
        "targetLifecycleState": lifecycle_state and ("Terminated" if "Terminating" in lifecycle_state else "InService"),
    }


def internet_address(ec2, interface):
    route = default_route(ec2, interface.subnet)
    if route and route.nat_gateway:
        way_out = default_route(ec2, ec2.get_subnet(route.nat_gateway.subnet_id))
        return route.nat_gateway.address_set[0].get("publicIp") if way_out and way_out.gateway else None
    return interface.public_ip if route and route.gateway else None


def default_route(ec2, subnet):
    tables = [table for table in ec2.route_tables.values() if table.vpc_id == subnet.vpc_id]
    own = [table for table in tables if subnet.id in table.associations.values()]
    table = (own or [table for table in tables if table.main_association_id])[0]
    return next((route for route in table.routes.values() if route.destination_cidr_block == "0.0.0.0/0"), None)


def describe_rules(rules) -> list:
    return [
        {
            "protocol": rule.ip_protocol,
            "fromPort": rule.from_port,
            "toPort": rule.to_port,
            "cidr": rule.cidr_ipv4,
            "securityGroup": rule.source_group.get("GroupId"),
        }
        for rule in rules
    ]


def describe_balancer(ec2, elb, balancer) -> dict:
    return {
        "dnsName": balancer.dns_name.lower(),
        "isInternal": balancer.scheme == "internal",
        "privateAddress": str(balancer.subnets[0].cidr.network_address),
        "securityGroups": balancer.security_groups or [],
        "listeners": [describe_listener(ec2, elb, listener) for listener in balancer.listeners.values()],
    }


def describe_listener(ec2, elb, listener) -> dict:
    group = elb.target_groups[listener.default_actions[0].data["TargetGroupArn"]]

    def address_of(target_id: str) -> str:
        return target_id if group.target_type == "ip" else ec2.get_instance(target_id).private_ip

    return {
        "port": int(listener.port),
        "targets": [
            {"address": address_of(target["Id"]), "port": int(target.get("Port") or group.port)}
            for target in group.targets.values()
        ],
        "endsConnections": group.attributes.get(ENDS_CONNECTIONS) != "false",
        "healthCheck": {
            "protocol": group.health_check_protocol,
            "path": group.health_check_path,
            "port": None if group.health_check_port in (None, "traffic-port") else int(group.health_check_port),
            "intervalSeconds": int(group.health_check_interval_seconds),
            "healthyThreshold": int(group.healthy_threshold_count),
            "unhealthyThreshold": int(group.unhealthy_threshold_count),
        },
    }
