"""CreateBucket keeps the tags that come with it."""

import xmltodict
from moto.s3.responses import S3Response

moto_put = S3Response._bucket_response_put


def put(response, request, bucket_name, querystring):
    result = moto_put(response, request, bucket_name, querystring)
    if not querystring and response.body:
        configuration = xmltodict.parse(response.body, force_list=["Tag"])["CreateBucketConfiguration"] or {}
        if tags := (configuration.get("Tags") or {}).get("Tag"):
            response.backend.put_bucket_tagging(bucket_name, {tag["Key"]: tag["Value"] for tag in tags})
    return result


S3Response._bucket_response_put = put
