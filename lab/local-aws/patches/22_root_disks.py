"""A disk that is made with its instance gets the IOPS, the throughput and the template's tags, which moto drops."""

from moto.ec2.models.instances import InstanceBackend
from moto.ec2.responses.instances import InstanceResponse

moto_parse = InstanceResponse._parse_block_device_mapping
moto_run = InstanceBackend.run_instances

GP3_THROUGHPUT = 125


def parse_mappings(response) -> list:
    mappings = moto_parse(response)
    for mapping, given in zip(mappings, response._get_param("BlockDeviceMappings", [])):
        mapping["Ebs"]["Throughput"] = given.get("Ebs", {}).get("Throughput")
    return mappings


def run_instances(ec2, *args, **kwargs):
    template = ec2._get_template_from_args(kwargs["launch_template"]).data if kwargs.get("launch_template") else {}
    mappings = kwargs.get("block_device_mappings") or template.get("BlockDeviceMappings", [])
    if mappings:
        # Without the types, since moto would refuse io1 and io2 for lack of the IOPS that it has dropped.
        kwargs["block_device_mappings"] = [{**each, "Ebs": {**each["Ebs"], "VolumeType": "gp3"}} for each in mappings]
    specifications = [each for each in template.get("TagSpecifications", []) if each["ResourceType"] == "volume"]
    tags = {tag["Key"]: tag["Value"] for each in specifications for tag in each["Tags"]}
    reservation = moto_run(ec2, *args, **kwargs)
    for instance in reservation.instances:
        for mapping in mappings:
            volume = ec2.get_volume(instance.block_device_mapping[mapping["DeviceName"]].volume_id)
            volume.volume_type = mapping["Ebs"].get("VolumeType") or "gp2"
            volume.iops = mapping["Ebs"].get("Iops") or volume.iops
            if volume.volume_type == "gp3":
                volume.throughput = mapping["Ebs"].get("Throughput") or GP3_THROUGHPUT
            volume.add_tags(tags)
    return reservation


InstanceResponse._parse_block_device_mapping = parse_mappings
InstanceBackend.run_instances = run_instances
