"""The stand-in for ACK: from a request to the function that answers it."""

from __future__ import annotations

import json
import re
import secrets
from typing import Any
from urllib.parse import unquote

from ..shapes import misfits
from ..signatures import verify_acs3
from ..world import Json, Rejected, Request
from .contract import CONTRACT
from .handlers import HANDLERS
from .state import Ack
from .tasks import note_request


def read(request: Request) -> None:
    request.action = request.headers.get("x-acs-action", "")
    try:
        request.body = json.loads(request.raw) if request.raw else None
    except ValueError:
        request.body = request.raw.decode(errors="replace")


def answer(ack: Ack, request: Request) -> Any:
    world = ack.world
    verify_acs3(world, ack.account, request, ack.nonces)
    if world.suffers("throttle"):
        raise Rejected(400, "Throttling.User", "The request was denied by flow control.", gateway=True)
    if world.suffers("denied"):
        detail = {"AuthAction": f"cs:{request.action}", "NoPermissionType": "ImplicitDeny"}  # [recorded]
        message = f"STSToken policy Forbidden for action cs:{request.action}"
        raise Rejected(403, "StatusForbidden", message, accessDeniedDetail=detail)
    contract = CONTRACT[request.action] if request.action in HANDLERS else None
    route = (
        contract
        and request.method == contract["method"]
        and re.fullmatch(contract["path"].replace("{}", "([^/]+)"), request.path)
    )
    if not (contract and route) or request.headers.get("x-acs-version") != "2015-12-15":
        raise Rejected(
            404, "InvalidAction.NotFound", f"The sandbox has no {request.action} at this path.", gateway=True
        )
    unknown = [f"query.{key} is not a known field" for key in request.query if key not in contract["query"]]
    if problems := [*unknown, *misfits(request.body, contract["body"], "body")]:
        raise Rejected(400, "InvalidParameter", "; ".join(problems))
    request.body = request.body or type(contract["body"])()
    ids = [unquote(each) for each in route.groups()]
    reply = HANDLERS[request.action](ack, request, *ids)
    note_request(ack, request, ids, reply)
    return reply


def error_body(error: Rejected) -> Json:
    """The gateway and the service each have a form of their own [recorded]."""
    request_id = secrets.token_hex(16).upper()
    if error.gateway:
        return {
            "Code": error.code,
            "Message": str(error),
            "RequestId": request_id,
            "HostId": "sandbox",
            "Recommend": "",
        }
    return {"code": error.code, "message": str(error), "requestId": request_id, "status": error.status} | error.fields
