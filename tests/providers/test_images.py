import base64
import json

import pytest
from driving import PNG, cli, tree

import llmbox


def test_an_image_reaches_each_provider_in_its_own_form_and_is_kept_on_resume(llm, provider):
    tree({"misnamed.jpg": PNG})
    server = llm("A cat.", "Black.")
    llmbox.ask("what is it?", images=["misnamed.jpg"], provider=provider)
    llmbox.ask("colour?", continue_last=True, provider=provider)
    data = base64.b64encode(PNG).decode()
    for request in server.requests:
        match provider:
            case "anthropic":
                source = {"type": "base64", "media_type": "image/png", "data": data}
                assert request.body["messages"][0]["content"][0]["source"] == source
            case "openai" if "input" in request.body:
                part = request.body["input"][0]["content"][0]
                assert part["image_url"] == f"data:image/png;base64,{data}"
            case "openai":
                part = request.body["messages"][1]["content"][0]
                assert part["image_url"] == {"url": f"data:image/png;base64,{data}"}
            case "gemini":
                inline = request.body["contents"][0]["parts"][0]["inlineData"]
                assert base64.urlsafe_b64decode(inline["data"]) == PNG
                assert "image/png" in json.dumps(inline)
        assert request.texts[0] == "what is it?"


@pytest.mark.parametrize(
    ("contents", "reason"),
    [(None, "No such file"), (b"text", "not a PNG"), (PNG * 20_000, "5 MB")],
    ids=["missing", "text", "large"],
)
def test_a_bad_image_is_refused_with_the_reason(contents, reason):
    tree({"p.png": contents} if contents else {})
    done = cli("what is it?", "--image", "p.png")
    assert (done.returncode, reason in done.stderr) == (2, True)
