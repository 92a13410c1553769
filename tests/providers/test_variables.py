"""What the SDKs take from the environment is for their own providers."""

import os

import pytest
from driving import configure, tree

import llmbox

HEADERS = "X-Gateway: private-gateway\nauthorization: Bearer private-token\nUser-Agent: private"
VARIABLES = {
    "ANTHROPIC_CUSTOM_HEADERS": HEADERS,
    "ANTHROPIC_AUTH_TOKEN": "private-token",
    "ANTHROPIC_PROFILE": "private",
    "ANTHROPIC_CONFIG_DIR": "anthropic",
    "ANTHROPIC_WORKSPACE_ID": "private-workspace",
    "OPENAI_CUSTOM_HEADERS": HEADERS,
    "OPENAI_ORG_ID": "private-organisation",
    "OPENAI_PROJECT_ID": "private-project",
    "OPENAI_ADMIN_KEY": "private-admin",
    "GOOGLE_API_KEY": "private-key",
    "GOOGLE_CLOUD_PROJECT": "private-project",
    "GOOGLE_CLOUD_LOCATION": "private-location",
    "GOOGLE_GENAI_USE_ENTERPRISE": "true",
    "GOOGLE_GENAI_USE_VERTEXAI": "true",
}


@pytest.fixture
def server(llm, monkeypatch):
    server = llm("Done.", "Done.")
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    for name in ("GCE_METADATA_HOST", "GCE_METADATA_IP"):
        monkeypatch.setenv(name, server.url.removeprefix("http://"))
    return server


def set_variables(monkeypatch, **more):
    tree({"anthropic/configs/private.json": '{"workspace_id": "private-workspace"}'})
    for name, text in (VARIABLES | more).items():
        monkeypatch.setenv(name, text)


def assert_variables_change_nothing(server, monkeypatch, **options):
    llmbox.ask("go", model="m", **options)
    set_variables(monkeypatch, GOOGLE_GENAI_CLIENT_MODE="replay")
    before = dict(os.environ)
    llmbox.ask("go", model="m", **options)
    without, with_them = ((each.path, each.headers) for each in server.requests)
    assert with_them == without
    assert "its-own" in str(with_them)
    assert dict(os.environ) == before


def test_a_named_endpoint_gets_only_its_own_key(server, monkeypatch, provider):
    monkeypatch.setenv("WORK_KEY", "its-own")
    configure(f"""
        [endpoints.work]
        base_url = "{server.url}{"/v1" * (provider == "openai")}"
        protocol = "{provider}"
        key_variable = "WORK_KEY"
    """)
    assert_variables_change_nothing(server, monkeypatch, provider="work")


@pytest.mark.parametrize("preset", ["openrouter", "deepseek", "groq", "ollama"])
def test_a_preset_gets_only_its_own_key(server, monkeypatch, preset):
    monkeypatch.setenv(f"{preset.upper()}_API_KEY", "its-own")
    options = {"provider": preset, "base_url": f"{server.url}/v1"}
    options["key_variable"] = f"{preset.upper()}_API_KEY"
    assert_variables_change_nothing(server, monkeypatch, **options)


@pytest.mark.parametrize("by_flag", [False, True])
def test_a_built_in_provider_honours_its_sdks_variables(server, monkeypatch, provider, by_flag):
    set_variables(monkeypatch)
    url = server.url + "/v1" * (provider == "openai")
    llmbox.ask("go", provider=provider, model="m", base_url=url if by_flag else None)
    [sent] = server.requests
    expected = {
        "anthropic": ["private-gateway"],
        "openai": ["private-gateway", "private-organisation", "private-project"],
        "gemini": ["/v1beta1/publishers/google/"],
    }
    assert [each for each in expected[provider] if each not in f"{sent.path}{sent.headers}"] == []
