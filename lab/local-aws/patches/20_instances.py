"""Instances and network interfaces behave as EC2's do where moto's differ."""

from moto.core.types import Base64EncodedString
from moto.ec2.models.elastic_network_interfaces import NetworkInterface
from moto.ec2.models.instances import Instance
from moto.ec2.responses import instances as instance_responses

moto_create_interface = NetworkInterface.__init__
moto_launch = Instance.__init__
moto_stop = Instance.stop
moto_terminate = Instance.terminate
moto_parse_user_data = instance_responses.parse_user_data


def create_interface(self, ec2_backend, subnet, private_ip_address, private_ip_addresses=None, *args, **kwargs):
    """moto draws addresses at random, so two interfaces can share one, or get one that AWS reserves."""
    if isinstance(subnet, str):
        subnet = ec2_backend.get_subnet(subnet)
    if not private_ip_address and not private_ip_addresses:
        private_ip_address = subnet.get_available_subnet_ip(instance=self)
    moto_create_interface(self, ec2_backend, subnet, private_ip_address, private_ip_addresses, *args, **kwargs)
    subnet._subnet_ips.setdefault(self.private_ip_address, self)


def launch(self, *args, **kwargs):
    """An instance launched on an existing interface is in that interface's zone and groups."""
    moto_launch(self, *args, **kwargs)
    primary = self.nics[0]
    self._placement.zone = primary.subnet.availability_zone
    self.security_groups = self.security_groups or list(primary.group_set)


def stop(self):
    """A stop takes no time here, so it is counted: the instance may run again before anything has looked."""
    self.stops += 1
    return moto_stop(self)


def terminate(self):
    """An interface that outlives its instance becomes available again."""
    previous_state = moto_terminate(self)
    for interface in self.nics.values():
        if interface.instance is self and not interface.delete_on_termination:
            interface.instance = interface.attachment_id = interface.attach_time = interface.device_index = None
            interface.status = "available"
    return previous_state


def parse_user_data(value):
    """ModifyInstanceAttribute's user data arrives decoded, and moto would decode it again."""
    return Base64EncodedString.from_raw_bytes(value) if isinstance(value, bytes) else moto_parse_user_data(value)


NetworkInterface.__init__ = create_interface
Instance.__init__ = launch
Instance.stops = 0
Instance.stop = stop
Instance.terminate = terminate
instance_responses.parse_user_data = parse_user_data
