"""The provider reads only a zonal gateway's primary address. A gateway's interface is deleted with it."""

from moto.ec2.models.nat_gateways import NatGatewayBackend
from moto.ec2.responses import nat_gateways as responses

moto_delete = NatGatewayBackend.delete_nat_gateway


def delete(ec2, nat_gateway_id):
    gateway = moto_delete(ec2, nat_gateway_id)
    ec2.enis.pop(gateway._eni.id, None)
    return gateway


NatGatewayBackend.delete_nat_gateway = delete
responses.DESCRIBE_NAT_GATEWAYS_RESPONSE = responses.DESCRIBE_NAT_GATEWAYS_RESPONSE.replace(
    "</privateIp>", "</privateIp><isPrimary>true</isPrimary>"
).replace("</state>", "</state><availabilityMode>zonal</availabilityMode>")
