"""A real S3 server on loopback, moto, which verifies signatures and can be made to misbehave."""

from __future__ import annotations

import hashlib
import io
import json
import logging
import threading
import uuid
from collections.abc import Callable, Iterable
from typing import Any

import boto3
from botocore.config import Config
from moto.core import disable_iam_authentication, enable_iam_authentication
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

REGION = "eu-west-1"
# All that the docs ask for.
ACTIONS = ["s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:ListBucket"]

# Gets a request and a function that lets moto answer it, and gives the reply.
Fault = Callable[[Request, Callable[[], Response]], Response]


class S3Server:
    """`env` lets eindb in, with temporary credentials. Set `fault` to get between the two."""

    def __init__(self) -> None:
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self.fault: Fault | None = None
        self._moto = DomainDispatcherApplication(create_backend_app)
        self._server = make_server("127.0.0.1", 0, self._answer, threaded=True)
        self.url = f"http://127.0.0.1:{self._server.port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        with disable_iam_authentication():
            self.env = self._assume_role("archiver", ACTIONS)
            self.client = self._client("s3", self._assume_role("admin", ["s3:*"]))
        self._verifying = enable_iam_authentication()

    def __enter__(self) -> S3Server:
        self._verifying.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.shutdown()
        self._verifying.__exit__(None, None, None)

    def new_bucket(self) -> None:
        self.bucket = f"bucket-{uuid.uuid4().hex}"
        self.place = f"s3://{self.bucket}"
        self.client.create_bucket(
            Bucket=self.bucket, CreateBucketConfiguration={"LocationConstraint": REGION}
        )

    def keys_in_bucket(self) -> list[str]:
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.bucket)
        return [item["Key"] for page in pages for item in page.get("Contents", [])]

    @staticmethod
    def error(status: int, code: str, message: str = "") -> Response:
        body = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"
        return Response(body, status, content_type="application/xml")

    def _client(self, service: str, env: dict[str, str]) -> Any:
        return boto3.client(
            service,
            endpoint_url=self.url,
            region_name=REGION,
            aws_access_key_id=env.get("AWS_ACCESS_KEY_ID", "dummy"),
            aws_secret_access_key=env.get("AWS_SECRET_ACCESS_KEY", "dummy"),
            aws_session_token=env.get("AWS_SESSION_TOKEN"),
            config=Config(proxies={}),
        )

    def _assume_role(self, name: str, actions: list[str]) -> dict[str, str]:
        def policy(**statement: object) -> str:
            return json.dumps({"Version": "2012-10-17", "Statement": [statement]})

        iam, role_name = self._client("iam", {}), f"{name}-{uuid.uuid4().hex}"
        trust = policy(Effect="Allow", Principal={"AWS": "*"}, Action="sts:AssumeRole")
        role = iam.create_role(RoleName=role_name, AssumeRolePolicyDocument=trust)["Role"]
        rights = policy(Effect="Allow", Resource="*", Action=actions)
        iam.put_role_policy(RoleName=role_name, PolicyName=name, PolicyDocument=rights)
        session = self._client("sts", {}).assume_role(RoleArn=role["Arn"], RoleSessionName=name)
        return {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_REGION": REGION,
            "AWS_ACCESS_KEY_ID": session["Credentials"]["AccessKeyId"],
            "AWS_SECRET_ACCESS_KEY": session["Credentials"]["SecretAccessKey"],
            "AWS_SESSION_TOKEN": session["Credentials"]["SessionToken"],
        }

    def _answer(self, environ: Any, start_response: Any) -> Iterable[bytes]:
        request = Request(environ)
        body = request.get_data()

        def ask_moto() -> Response:
            # moto checks the signature over this header, but not the header against the body.
            stated = request.headers.get("x-amz-content-sha256")
            if stated not in (None, hashlib.sha256(body).hexdigest()):
                return self.error(400, "XAmzContentSHA256Mismatch")
            again = environ | {"wsgi.input": io.BytesIO(body)}
            return Response.from_app(self._moto, again, buffered=True)

        is_eindb = "boto" not in request.user_agent.string.lower()
        reply = self.fault(request, ask_moto) if self.fault and is_eindb else ask_moto()
        return reply(environ, start_response)
