"""Buckets behave as S3's do where moto's differ: tags at creation, public policies, and suspended versioning."""

import json

import xmltodict
from moto.s3.exceptions import S3AccessDeniedError
from moto.s3.models import S3Backend
from moto.s3.responses import S3Response

from iam_policy import as_list

moto_put = S3Response._bucket_response_put
moto_put_policy = S3Backend.put_bucket_policy
moto_delete = S3Backend.delete_object


def put(response, request, bucket_name, querystring):
    result = moto_put(response, request, bucket_name, querystring)
    if not querystring and response.body:
        configuration = xmltodict.parse(response.body, force_list=["Tag"])["CreateBucketConfiguration"] or {}
        if tags := (configuration.get("Tags") or {}).get("Tag"):
            response.backend.put_bucket_tagging(bucket_name, {tag["Key"]: tag["Value"] for tag in tags})
    return result


def put_policy(s3, bucket_name: str, policy: bytes) -> None:
    block = s3.get_bucket(bucket_name).public_access_block
    is_public = any(
        each["Effect"] == "Allow" and each.get("Principal") in ("*", {"AWS": "*"}) and "Condition" not in each
        for each in as_list(json.loads(policy)["Statement"])
    )
    if is_public and (not block or str(block.block_public_policy).lower() == "true"):
        raise S3AccessDeniedError()
    moto_put_policy(s3, bucket_name, policy)


def delete(s3, bucket_name: str, key_name: str, version_id=None, bypass=False):
    """Once versioning is suspended, moto deletes every version for one, and fails on a delete marker."""
    bucket = s3.get_bucket(bucket_name)
    if bucket.versioning_status != "Suspended":
        return moto_delete(s3, bucket_name, key_name, version_id, bypass)
    if version_id is None:
        return True, {"version-id": s3._set_delete_marker(bucket_name, key_name).version_id, "delete-marker": "true"}
    others = [each for each in bucket.keys.getlist(key_name, []) if str(each.version_id or "null") != version_id]
    bucket.keys.setlist(key_name, others)
    if not others:
        bucket.keys.pop(key_name)
    return True, {"version-id": version_id}


S3Response._bucket_response_put = put
S3Backend.delete_object = delete
S3Backend.put_bucket_policy = put_policy
