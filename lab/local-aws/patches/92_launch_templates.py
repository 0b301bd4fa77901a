"""A launch template's versions hold what EC2's do. Otherwise each update would roll the pool, and fail to."""

from moto.core.types import Base64EncodedString
from moto.ec2.models.launch_templates import LaunchTemplate, LaunchTemplateVersion

moto_create_version = LaunchTemplateVersion.__init__


def create_version(version, template, number, data, description) -> None:
    # moto reads the user data of the first version alone.
    if isinstance(data.get("UserData"), str):
        data = {**data, "UserData": Base64EncodedString(data["UserData"])}
    # It also lists the template's own tags among those for what the template launches.
    if specifications := data.get("TagSpecifications"):
        data = {**data, "TagSpecifications": [s for s in specifications if s["ResourceType"] != "launch-template"]}
    moto_create_version(version, template, number, data, description)


LaunchTemplateVersion.__init__ = create_version
# moto keeps the tags that the template was created with.
LaunchTemplate.tags = property(LaunchTemplate.get_tags, lambda template, tags: None)
