"""As much of AWX as the tests need: how it launches a job, and a store behind its API."""

import itertools
import json
import os
from urllib.parse import parse_qsl, unquote, urlsplit

import jinja2
import yaml

from .collection import ROOT

FOLDER = ROOT / "extensions/awx"
OBJECTS = yaml.safe_load((FOLDER / "objects.yml").read_text().replace("!unsafe ", ""))


def injected(cloud, inputs):
    """The environment that a credential gives a job. AWX renders an input that was left out as empty."""
    kind = OBJECTS["awx_credential_types"][cloud]
    assert set(kind["inputs"]["required"]) <= inputs.keys() <= {field["id"] for field in kind["inputs"]["fields"]}
    return {name: jinja2.Template(template).render(inputs) for name, template in kind["injectors"]["env"].items()}


def credentials_from_environment():
    """Takes the sandbox's variables out of the environment, as the inputs of two credentials."""
    sources = {
        "alibaba": (
            "ALIBABA_CLOUD_",
            {
                "region": "REGION",
                "access_key": "ACCESS_KEY_ID",
                "secret_key": "ACCESS_KEY_SECRET",
                "endpoint": "CS_ENDPOINT",
            },
        ),
        "kingsoft": (
            "KSYUN_",
            {name: name.upper() for name in ("region", "access_key", "secret_key", "kce_endpoint", "epc_endpoint")},
        ),
    }
    return {
        cloud: {name: os.environ.pop(prefix + variable) for name, variable in variables.items()}
        for cloud, (prefix, variables) in sources.items()
    }


def extra_vars(template, answers):
    """Every question is answered with text, and with an empty one if the user gave none."""
    questions = {question["variable"]: question for question in template["survey"]}
    assert answers.keys() <= questions.keys()
    variables = {name: answers.get(name, question.get("default", "")) for name, question in questions.items()}
    for name, question in questions.items():
        assert (
            variables[name] in question.get("choices", [variables[name]])
            if variables[name]
            else not question["required"]
        )
    return variables


class Api:
    """Lists, creates and relates objects of any kind. It knows none of AWX's rules."""

    def __init__(self, **names):
        self.objects, self.related, self._ids = {}, {}, itertools.count(1)
        for kind, listed in names.items():
            for name in listed:
                self._create(kind, {"name": name})

    def _create(self, kind, fields):
        number = next(self._ids)
        url = f"/api/v2/{kind}/{number}/"
        related = {"survey_spec": f"{url}survey_spec/"}
        self.objects.setdefault(kind, []).append(
            fields | {"id": number, "url": url, "type": kind[:-1], "related": related}
        )
        return self.objects[kind][-1]

    def answer(self, request):
        url = urlsplit(request.path)
        kind, *rest = unquote(url.path).removeprefix("/api/v2/").strip("/").split("/")
        status, name = 200, dict(parse_qsl(url.query)).get("name")
        if request.command == "POST" and rest:
            self.related.setdefault((int(rest[0]), rest[1]), []).append(json.loads(request.body))
            status, reply = 200 if rest[1] == "survey_spec" else 204, {}
        elif request.command == "POST":
            status, reply = 201, self._create(kind, json.loads(request.body))
        else:
            found = [] if rest else [each for each in self.objects.get(kind, []) if name in (None, each["name"])]
            reply = {"count": len(found), "results": found, "next": None}
        return status, {"X-API-Product-Name": "AWX", "X-API-Product-Version": "24.6.1"}, json.dumps(reply)
