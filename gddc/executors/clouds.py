"""The APIs of the clouds that serve several makers' models."""

from collections.abc import Iterable, Mapping


def bedrock_urls(variables: Mapping[str, str]) -> list[str]:
    region = variables.get("AWS_REGION") or variables.get("AWS_DEFAULT_REGION") or "us-east-1"
    return [
        f"https://{api}.{region}.amazonaws.com" for api in ("bedrock-runtime", "bedrock", "sts")
    ]


def vertex_urls(regions: Iterable[str]) -> list[str]:
    apis = ("oauth2", "aiplatform", *(f"{region}-aiplatform" for region in regions))
    return [f"https://{api}.googleapis.com" for api in apis]
